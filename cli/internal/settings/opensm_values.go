package settings

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// openSMDefaults are those of OpenSM 3.3.23 that are not zero, FALSE or empty. A file goes by its last name,
// since distributions choose the folder.
var openSMDefaults = map[string]string{
	"sm_key": "1", "sa_key": "1", "subnet_prefix": "0xfe80000000000000", "sweep_interval": "10", "subnet_timeout": "18",
	"packet_life_time": "18", "head_of_queue_lifetime": "18", "leaf_head_of_queue_lifetime": "16", "max_op_vls": "5",
	"vl_stall_count": "7", "leaf_vl_stall_count": "7",
	"local_phy_errors_threshold": "8", "overrun_errors_threshold": "8",
	"force_link_speed": "15", "force_link_speed_ext": "31", "force_link_width": "255", "fdr10": "1",
	"part_enforce": "both", "nue_max_num_vls": "1", "sminfo_polling_timeout": "10000", "polling_retry_number": "4",
	"max_wire_smps": "4", "max_wire_smps2": "4", "max_smps_timeout": "600000", "max_msg_fifo_timeout": "10000",
	"transaction_timeout": "200", "transaction_retries": "3", "long_transaction_timeout": "500",
	"perfmgr_sweep_time_s": "180", "perfmgr_max_outstanding_queries": "500", "perfmgr_xmit_wait_threshold": "65535",
	"log_flags": "3", "console_port": "10000", "cc_max_outstanding_mads": "500",
	"qos_high_limit": "-1", "qos_ca_high_limit": "-1", "qos_sw0_high_limit": "-1", "qos_swe_high_limit": "-1",
	"qos_rtr_high_limit": "-1",

	"m_key_lookup": "true", "use_mfttop": "true", "keep_pkey_indexes": "true", "sweep_on_trap": "true",
	"ipoib_mcgroup_creation_validation": "true", "mcgroup_join_validation": "true", "fsync_high_avail_files": "true",
	"perfmgr_redir": "true", "perfmgr_rm_nodes": "true", "perfmgr_log_errors": "true", "perfmgr_query_cpi": "true",
	"accum_log_file": "true", "exit_on_fatal": "true",

	"partition_config_file": "partitions.conf", "torus_config": "torus-2qos.conf", "qos_policy_file": "qos-policy.conf",
	"prefix_routes_file": "prefix-routes.conf", "per_module_logging_file": "per-module-logging.conf",
	"log_file": "opensm.log", "dump_files_dir": "log",
}

// isDefault says whether nothing is lost without an option.
func (o option) isDefault() bool {
	if o.name == "partition_config_file" { // OpenSM reads it wherever it is found
		_, err := os.Stat(o.value)
		if err == nil || path.Dir(path.Dir(o.value)) != "/etc" && o.value != "(null)" {
			return false
		}
	}
	value := strings.ToLower(o.value)
	usual, listed := openSMDefaults[o.name]
	if !listed {
		return slices.Contains([]string{"false", "off", "(null)"}, value) || strings.Trim(value, "0x: \t") == ""
	}
	given, err := strconv.ParseUint(value, 0, 64)
	number, _ := strconv.ParseUint(usual, 0, 64)
	return path.Base(value) == usual || value == "(null)" || err == nil && given != 0 && given == number
}

// These options have a setting that takes the same value. No key is among them, so the value may be shown.
var (
	numberSettings = map[string]string{
		"sm_priority": "priority = %d", "lmc": "lmc = %d", "max_wire_smps": "window = %d",
		"sweep_interval": `sweep = "%ds"`, "perfmgr_sweep_time_s": `counters = "%ds"`,
		"subnet_prefix": `subnet-prefix = "0x%016x"`,
	}
	fileSettings = map[string]string{
		"root_guid_file": "roots", "cn_guid_file": "compute-nodes", "io_guid_file": "io-nodes",
		"partition_config_file": "partitions", "node_name_map_name": "node-name-map",
		"qos_policy_file": "qos-policy",
	}
)

// adviceByValue returns the line of ours that does what an option does, or "".
func (f *File) adviceByValue(o option) string {
	number, err := strconv.ParseUint(o.value, 0, 64)
	switch {
	case numberSettings[o.name] != "" && err == nil && number != 0:
		return "use " + fmt.Sprintf(numberSettings[o.name], number)
	case fileSettings[o.name] != "":
		return fmt.Sprintf("use %s = %.200q", fileSettings[o.name], o.value)
	case o.name == "sm_inactive":
		return "use observe = true"
	case o.name == "routing_engine":
		return f.adviceOnEngines(o.value)
	}
	return ""
}

// adviceOnEngines takes a list, of which OpenSM uses the first that works.
func (f *File) adviceOnEngines(list string) string {
	ours, advice := f.known["engine"], ""
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }) {
		if engine := strings.ToLower(name); ours.EnumMap()[engine] {
			return fmt.Sprintf("%suse engine = %q", advice, engine)
		}
		if advice == "" && name != "no_fallback" {
			advice = fmt.Sprintf("there is no %.40q; ", name)
		}
	}
	return advice + "our engines are " + strings.Join(ours.EnumSlice(), ", ")
}
