package settings

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const lacking = "we lack this"

// openSM is what to say of its options, by their names. A name that ends in * stands for a family.
var openSM = []struct{ names, advice string }{
	{"guid", `use port, with the adapter's name`},
	{"m_key sm_key sa_key m_key_lease_period m_key_protection_level",
		"use keys, with the name of a file that has it, such as opensm.conf"},
	{"sweep_interval", `use sweep, with a unit, as in "10s"`},
	{"max_wire_smps", "use window"},
	{"sm_priority", "use priority"},
	{"sm_inactive", "use observe"},
	{"sminfo_polling_timeout polling_retry_number", "use patience, which is about their product"},
	{"lmc", "use lmc"},
	{"routing_engine", "use engine"},
	{"root_guid_file", "use roots"},
	{"cn_guid_file", "use compute-nodes"},
	{"io_guid_file", "use io-nodes"},
	{"partition_config_file", "use partitions"},
	{"qos_policy_file", "use qos-policy"},
	{"qos qos_* max_op_vls", "use qos, with the name of a file that has it, such as opensm.conf"},
	{"node_name_map_name", "use node-name-map"},
	{"honor_guid2lid_file", "use guid2lid, with the file's name"},
	{"dump_files_dir", "use data"},
	{"log_flags", "use log-level"},
	{"perfmgr perfmgr_sweep_time_s", "use counters"},
	{"babbling_port_policy", "repeated traps are always folded; see flaps"},
	{"use_ucast_cache use_optimized_slvl sweep_on_trap fsync_high_avail_files", "we always do this"},
	{"subnet_prefix", "use subnet-prefix"},
	{"daemon log_file log_max_size log_prefix force_log_flush accum_log_file per_module_logging_file",
		lacking + "; the log goes to standard error, for systemd to keep"},
	{"console console_port", lacking + "; the commands take its place"},
	{"event_plugin_name event_plugin_options", lacking + "; tools subscribe to the log"},
	{"sa_db_file sa_db_dump", lacking + "; the log keeps the groups"},
	{"suppress_sl2vl_mad_status_errors sm_sl", lacking},
	{"congestion_control cc_* mlnx_congestion_control congestion_control_*", lacking + " (congestion control)"},
	{"ar_* adaptive_routing* enable_ar_* shield_mode", lacking + " (adaptive routing)"},
	{"sharp_*", lacking + " (SHARP management)"},
	{"virt_* sm_assigned_guid", lacking + " (virtual ports)"},
	{"rtr_* prefix_routes_file", lacking + " (routers)"},
	{`m_key_lookup m_key_per_port max_wire_smps2 max_smps_timeout transaction_timeout transaction_retries
	long_transaction_timeout max_msg_fifo_timeout lmc_esp0 force_link_* fdr10 reassign_lids ignore_other_sm
	single_thread disable_multicast subnet_timeout packet_life_time vl_stall_count leaf_vl_stall_count
	head_of_queue_lifetime leaf_head_of_queue_lifetime local_phy_errors_threshold overrun_errors_threshold
	use_mfttop force_heavy_sweep port_prof_ignore_file hop_weights_file dimn_ports_file port_search_ordering_file
	port_profile_switch_nodes avoid_throttled_links connect_roots no_partition_enforcement part_enforce allow_both_pkeys
	keep_pkey_indexes lid_matrix_dump_file lfts_file port_shifting scatter_ports max_reverse_hops ids_guid_file
	guid_routing_order_* torus_config do_mesh_analysis exit_on_fatal drop_event_subscriptions
	ipoib_mcgroup_creation_validation mcgroup_join_validation use_original_extended_sa_rates_only perfmgr_*
	event_db_dump_file enable_quirks no_clients_rereg consolidate_ipv6_snm_req lash_start_vl nue_*
	quasi_ftree_indexing`, lacking},
}

func adviceOn(option string) (advice string, found bool) {
	option = strings.ReplaceAll(option, "-", "_")
	for _, group := range openSM {
		for name := range strings.FieldsSeq(group.names) {
			stem, family := strings.CutSuffix(name, "*")
			if name == option || family && strings.HasPrefix(option, stem) {
				return group.advice, true
			}
		}
	}
	return "", false
}

// openSMLine is a name and a value with no = between them.
var openSMLine = regexp.MustCompile(`^\s*([A-Za-z]\w{0,63})\s+([^=\s#][^#]*)`)

// An option is a line of an opensm.conf.
type option struct {
	name, value string
	line        int
}

// parseOptions returns the options in the file's order. Of two with one name the last counts, as in OpenSM.
func parseOptions(text string) []option {
	last := map[string]option{}
	for i, line := range strings.Split(text, "\n") {
		if match := openSMLine.FindStringSubmatch(line); match != nil && len(last) < mostSettings {
			name := strings.ToLower(match[1])
			last[name] = option{name, strings.Trim(match[2], " \t\"'"), i + 1}
		}
	}
	return slices.SortedFunc(maps.Values(last), func(a, b option) int { return a.line - b.line })
}

// refuseOpenSM returns an error if a text has lines of an opensm.conf, with advice on those that differ from
// OpenSM's defaults. It shows no value that may be a key.
func (f *File) refuseOpenSM(text string) error {
	var told, lacked []string
	recognised := false
	for _, o := range parseOptions(text) {
		advice, theirs := adviceOn(o.name)
		recognised = recognised || theirs
		switch {
		case !theirs:
			told = append(told, fmt.Sprintf("%s:%d: %s is unknown, also to OpenSM 3.3.23", f.path, o.line, o.name))
		case o.isDefault():
		case strings.HasPrefix(advice, lacking):
			lacked = append(lacked, fmt.Sprintf("%s (line %d)", o.name, o.line))
		default:
			advice = cmp.Or(f.adviceByValue(o), advice)
			told = append(told, fmt.Sprintf("%s:%d: %s: %s", f.path, o.line, o.name, advice))
		}
	}
	if !recognised {
		return nil
	}
	if len(lacked) > 0 {
		told = append(told, fmt.Sprintf("%s: we lack %s", f.path, strings.Join(lacked, ", ")))
	}
	if len(told) == 0 {
		told = []string{"all its options have OpenSM's defaults, so no setting is needed"}
	}
	return fmt.Errorf(`%s has lines of an opensm.conf, but must be TOML, as in engine = "ftree"; `+
		"settings.md in the manual maps the options\n%s", f.path, strings.Join(told, "\n"))
}
