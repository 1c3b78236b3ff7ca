package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// A checkedFlag is a flag's value that is checked and stored as soon as it is given.
type checkedFlag struct {
	kind, typed string
	store       func(typed string) error
}

func (f *checkedFlag) Set(typed string) error {
	f.typed = typed
	return f.store(typed)
}

func (f *checkedFlag) String() string { return f.typed }

func (f *checkedFlag) Type() string { return f.kind }

func nameFlag(name *string) *checkedFlag {
	return &checkedFlag{kind: "NAME", store: func(typed string) error {
		*name = typed
		return schedule.CheckName(typed)
	}}
}

// addRetainFlags adds the flags of snapshot that say which older snapshots stay.
func addRetainFlags(cmd *cobra.Command, r *snapshots.Retention) {
	addTierFlags(cmd, r, "where the days of --retain end")
	cmd.Flags().Var(nameFlag(&r.Series), "series", "count and delete only the target's snapshots that were taken with this --series")
}

// addTierFlags adds those that schedule has too.
func addTierFlags(cmd *cobra.Command, r *snapshots.Retention, zoneIs string) {
	flags := cmd.Flags()
	flags.Var(r, "retain", "keep this many snapshots, or tiers such as hourly=24,daily=7, and delete the older ones of the same series")
	flags.Var(&checkedFlag{kind: "ZONE", store: func(typed string) (err error) {
		r.Zone, err = schedule.ParseZone(typed)
		return err
	}}, "time-zone", zoneIs+", as in Europe/Berlin (default: UTC)")
	flags.Var(&checkedFlag{kind: "N", store: func(typed string) error {
		most, err := strconv.Atoi(typed)
		if err != nil || most < 0 {
			return errors.New("make it a number, or 0 for no limit")
		}
		r.DriverLimit = &most
		return nil
	}}, "max-snapshots", "how many snapshots the driver allows of a volume; 0 is no limit (default: what the driver's profile says)")
}
