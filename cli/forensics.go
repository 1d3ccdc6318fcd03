package cli

type forensicCommands struct{}
