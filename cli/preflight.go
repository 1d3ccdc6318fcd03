package cli

type preflightCommands struct{}
