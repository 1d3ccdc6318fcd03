package formats

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

func TestQoSOptionsGoByKindOfPort(t *testing.T) {
	got, err := LoadQoSOptions(file(t, "m_key 0x12\nqos_sl2vl 0,1\nQOS_CA_SL2VL = \"1, 0\" # hosts\n"+
		"qos_high_limit 7\nqos_swe_high_limit -1\nqos_rtr_high_limit 9\nqos_sw0_sl2vl (null)\nmax_op_vls 2\n"))
	if err != nil || got.MaxVLs != 2 || len(got.Warnings) > 0 {
		t.Fatalf("got %+v, %v", got, err)
	}
	for _, tables := range got.Tables {
		sl2vl, limit := events.SL2VL{0, 1}, uint8(7)
		if tables.Kind == events.CAPort {
			sl2vl = events.SL2VL{1, 0}
		} else if tables.Kind == events.RouterPort {
			limit = 9
		}
		if tables.SL2VL != sl2vl || tables.HighLimit != limit {
			t.Errorf("got %+v", tables)
		}
	}
}

func TestQoSIsOffUnlessAFileTurnsItOn(t *testing.T) {
	for text, on := range map[string]bool{
		"qos TRUE": true, "qos_high_limit 1": true, "qos FALSE\nqos_sl2vl 0,1": false,
		"sm_priority 3\nqos_max_vls 0\nqos_high_limit -1\nqos_sl2vl (null)": false,
	} {
		got, err := LoadQoSOptions(file(t, text))
		if err != nil || (len(got.Tables) > 0) != on {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestAVLThatOnlyTheDefaultMapReachesMayHaveNoWeight(t *testing.T) {
	got, err := LoadQoSOptions(file(t, "qos_vlarb_high 0:192,1:192,2:0\nqos_vlarb_low 0:192,1:192,2:64,3:192"))
	if err != nil || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "SLs [4 5 6 7 12 13 14 15]") {
		t.Errorf("got %q, %v", got.Warnings, err)
	}
}

func TestWrongQoSOptionsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"qos_sl2vl 0,1\nqos_vlarb_low 0:4":      ":1: swe ports map SL 1 to VL 1, and VL 1 would starve",
		"qos TRUE\nqos_ca_vlarb_low 1:0":        ":2: ca ports map SL 1 to VL 1, and VL 1 would starve",
		"qos_sl2vl 0,1\nqos_high_limit 255":     "VL 1 can starve: with a high limit of 255, VL 0",
		"qos_sl2vl 0,16":                        ":1: a VL of qos_sl2vl takes a number from 0 to 15",
		"qos_vlarb_low 0:256":                   "a weight of qos_vlarb_low",
		"qos_vlarb_low 0,64":                    "takes pairs",
		"qos_sl2vl":                             "has no value",
		"qos maybe":                             "TRUE or FALSE",
		"qos-ulps\ndefault : 0\nend-qos-ulps":   "no line of it fits",
		"qos_sl2vl " + strings.Repeat("0,", 17): "has 17 VLs",
		"qos_sl2vl 0,1\nqos_vlarb_low 0:1,0:1,0:1,0:1,0:1,0:1,0:1,0:1,1:9": "not in the first 8 entries",
	} {
		if _, err := LoadQoSOptions(file(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestMatchRulesGoBeforeULPsAndTheDefaultLast(t *testing.T) {
	got, err := LoadQoSPolicy(file(t, "A title\nQOS-ULPS\ndefault:1\nany,pkey 0x7ffe - 0x8001:2\nend-qos-ulps\n"+
		"qos-match-rules\nqos-match-rule\nqos-level-name: \"A b\"\nqos-class: 3\nend-qos-match-rule\n"+
		"end-qos-match-rules\nqos-levels\nqos-level\nname: a B\nsl: 3\npacket-life: 0\nend-qos-level\nend-qos-levels"))
	want := []events.QoSRule{
		{QoSClasses: []events.Interval{{First: 3, Last: 3}}, Level: events.QoSLevel{Name: "a B", SL: 3, HasLife: true}},
		{
			PKeys: []events.Interval{{First: 0x7ffe, Last: 0x7fff}, {Last: 1}},
			Level: events.QoSLevel{Name: "any", SL: 2},
		},
		{Level: events.QoSLevel{Name: "default", SL: 1}},
	}
	if err != nil || !reflect.DeepEqual(got.Rules, want) {
		t.Errorf("got %+v, %v", got.Rules, err)
	}
}

func TestWrongQoSPoliciesAreRefused(t *testing.T) {
	const rule = "qos-match-rules\nqos-match-rule\nqos-level-name: default\n%\n" +
		"end-qos-match-rule\nend-qos-match-rules\n"
	const level = "qos-levels\nqos-level\nname: DEFAULT\nsl: 0\nend-qos-level\nend-qos-levels\n"
	for text, want := range map[string]string{
		"qos-ulps\niser : 1\nend-qos-ulps":                 "no qos-level named DEFAULT",
		"qos-ulps\ndefault : 0":                            "ends before end-qos-ulps",
		"qos-ulps\nnfs : 0":                                `:2: "nfs" is not a rule`,
		"qos-ulps\ndefault : 16":                           "from 0 to 15",
		"qos-ulps\nqos-levels":                             "is end-qos-ulps missing?",
		level + "iser : 1":                                 ":7: \"iser : 1\" is outside its section",
		level + level:                                      "the same name",
		strings.Replace(rule, "%", "", 1):                  `:2: there is no qos-level "default"`,
		strings.Replace(rule, "%", "sorce: a", 1):          `:4: "sorce" is not a field`,
		level + strings.Replace(rule, "%", "source: a", 1): `there is no port-group "a"`,
		"qos TRUE": "no line of it fits",
		"qos-ulps\n" + strings.Repeat("rds : 1\n", maxQoSRules+1): "more than the limit",
	} {
		if _, err := LoadQoSPolicy(file(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v", text, err)
		}
	}
}

func FuzzQoS(f *testing.F) {
	f.Add("qos TRUE\nqos_ca_sl2vl 0,15,9\nqos_vlarb_low 0:1,9:2\nmax_op_vls 2")
	f.Add("qos-ulps\nsdp, port-num 1-3 : 2\nsrp, target-port-guid 0x1 : 3\ndefault : 0\nend-qos-ulps")
	f.Fuzz(func(t *testing.T, text string) {
		options, err := readQoSOptions(&source{Reader: strings.NewReader(text)})
		if err == nil && len(options.Tables)%4 != 0 {
			t.Errorf("some kind of port has no tables: %+v", options)
		}
		policy, err := readQoSPolicy(&source{Reader: strings.NewReader(text)})
		for _, rule := range policy.Rules {
			if err == nil && rule.Level.SL > 15 {
				t.Errorf("there is no such SL: %+v", rule)
			}
		}
	})
}
