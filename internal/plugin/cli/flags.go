package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// clusterFlags are what a suggested kubectl command needs to reach the cluster that this one did, as the same user.
func clusterFlags(cmd *cobra.Command) []string {
	var words []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch {
		case flag.Name == "namespace": // a suggested command names its own
		case flag.Name == "token", flag.Name == "password": // secrets are never printed
		case cmd.InheritedFlags().Lookup(flag.Name) != nil:
			words = append(words, asTyped(flag)...)
		}
	})
	return words
}

// asTyped returns the words that give flag its value.
func asTyped(flag *pflag.Flag) []string {
	values := []string{flag.Value.String()}
	if list, is := flag.Value.(pflag.SliceValue); is {
		values = list.GetSlice()
	} else if flag.NoOptDefVal == "true" && values[0] == "true" {
		return []string{"--" + flag.Name}
	}
	var words []string
	for _, value := range values {
		words = append(words, "--"+flag.Name+"="+value)
	}
	return words
}

// notEmpty refuses flags that were given no text, as by a script's unset variable, in place of taking their defaults.
func notEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// takeKindApart lets a verb that takes targets have them as kubectl does, with the kind in a word of its own: sts db.
func takeKindApart(cmd *cobra.Command) {
	validate, run := cmd.Args, cmd.RunE
	if validate == nil || run == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error { return validate(cmd, cluster.JoinKind(args)) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd, cluster.JoinKind(args)) }
}
