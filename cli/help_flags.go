package cli

import "github.com/alecthomas/kong"

// flagHelp has the help that is too long for a flag's tag, which names it as ${key}.
func flagHelp() kong.Vars {
	return kong.Vars{
		"accept_unsynced": "Run on NATS servers that acknowledge an event before it is on disk. A power failure can " +
			"then lose events.",
		"at_flag_at":  "A sequence number, a time such as 03:12, or an age such as 2h. The default is now.",
		"bridge_port": "The InfiniBand port to use, such as mlx5_0:1. Needed if there are several.",
		"check_file": "A file that export wrote, or - for standard input. Without one, the log of --data or " +
			"--nats.",
		"completion_shell": "bash, zsh or fish. For bash, put 'source <(fabricctl completion bash)' in ~/.bashrc.",
		"config": "A TOML file of settings, named as the flags of serve are (default " +
			machineConfig + ", if it exists).",
		"counters": "Time between readings of every port's error counters. 0 turns them off.",
		"creds": "An NKey seed or a NATS .creds file to sign in with (default: the key in the data " +
			"directory).",
		"data_help": "The data directory (default " + string(defaultData()) + ").",
		"fabric":    "The fabric's name in subjects (default: the data directory's, or \"default\").",
		"fail":      "Fail a cable (NODE:PORT) or a node, and repair. Several fail together.",
		"flaps": "Quarantine a cable between switches once it has failed so often within --flap-window. 0 " +
			"for never.",
		"guid2lid":    "OpenSM's guid2lid, for the LIDs of ports that have none now or are absent.",
		"handover_to": "The GUID of the standby's port. The default is the standby of highest rank.",
		"hosts":       "Count only the pairs among these hosts, such as 'gpu[001-064]'. One host: all its pairs.",
		"import_file": "Folders or files of ibnetdiscover's output, dated by header, by name, or as FILE@TIME. " +
			"NAME.lfts holds the LFTs of NAME.topo.",
		"keys": "A file with m_key, sm_key and sa_key, as opensm.conf gives them.",
		"lanes": "The most VLs that LASH may use, 1 to 15. The default is the least that the ports " +
			"support.",
		"lend": "Also write the files for OpenSM and Slurm here: opensm-lfts.dump, guid2lid and " +
			"topology.conf.",
		"listen": "Where the embedded NATS server listens (default 127.0.0.1:14222). Port 0 picks a free " +
			"one.",
		"lmc":       "Give each new port of a host 2^N LIDs, 0 to 7. Ports that have LIDs keep them.",
		"low_space": "Warn when the disk has less free than this (default 1024, or a fifth of a small disk).",
		"metrics": "Serve Prometheus's /metrics and /healthz here, such as 127.0.0.1:14280. Port 0 picks a " +
			"free one.",
		"mooncake": "Print the ports as Mooncake's environment variable. The flows must all be between the " +
			"same two hosts.",
		"netns":           "The network namespace that routes, such as /run/netns/data, if not the bridge's own.",
		"no_bridge":       "Manage a fabric whose bridges run as processes of their own: see the command bridge.",
		"node_name_map":   "Names for nodes by GUID, as OpenSM and ibnetdiscover read them.",
		"partitions_file": "Show what this partitions.conf would give, and change nothing.",
		"patience": "How long a master may hang before a standby takes over. One that ends is replaced at " +
			"once.",
		"peers":          "Count the pairs between --hosts and these instead, such as the storage.",
		"preflight_port": "With --umad, the port to use, such as mlx5_0:1. Needed if there are several.",
		"report_out":     "The file to write (default: incident-ID.html, or incidents.html).",
		"reserve": "Disk space to hold back, so that repairs go on when the disk fills (default 64, and at " +
			"most an eighth of the disk).",
		"ring": "Each host sends to the next. HOSTS are names or addresses, listed as for Slurm: " +
			"gpu[01-32].",
		"roce": "Manage no InfiniBand, only the source ports of RoCE flows, as the other two also do.",
		"route_out": "Write up.topo, up.lfts and up.order here, the files for OpenSM and Slurm, and with " +
			"--fail healed.* and wave1.lfts, wave2.lfts and so on.",
		"serve_topology":   "With --sim, a file of ibnetdiscover's output. The default is a small tree.",
		"sim_narrow_width": "Its lanes: 1, 2, 4, 8 or 12. 0 gives it its own again.",
		"subnet_prefix":    "The upper half of every GID. Without it, the fabric keeps its own.",
		"tls_ca":           "Insist on TLS, and trust these authorities for the NATS server.",
		"tls_cert":         "The certificate to show: as the embedded NATS server, or as the client of another.",
		"tls_key":          "That certificate's private key.",
		"watch_after":      "Begin behind this event; 0 gives all. The default is now, or 0 if no server is running.",
		"whatif_place":     "NODE:PORT for one cable, or NODE for all that it has. They fail together.",
		"why_destination":  "With a switch: the node or LID whose entry is meant.",
		"window":           "SMPs in flight, 1 to 64. Switches drop them when there are too many.",
	}
}
