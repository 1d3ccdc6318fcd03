package cli

type roceCommands struct{}
