package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

const targetHelp = `TARGET is a member such as db-1, or sts/NAME, deploy/NAME, pod/NAME, pvc/NAME, pv/NAME or a backend's volume ID.`

// inspect runs one of the verbs list, history, explain, release-hold and purge.
func (p *plugin) inspect(cmd *cobra.Command, args []string, verb func(inspect.Session) error) error {
	var format inspect.Format
	if flag := cmd.Flags().Lookup("output"); flag != nil {
		format = inspect.Format(flag.Value.String())
	}
	return p.operate(cmd, args, func(s operate.Session) error { return verb(inspect.Session{Session: s.Session, Format: format}) })
}

// addFormats adds -o, and checks it before the verb runs.
func addFormats(cmd *cobra.Command, formats ...string) {
	output := cmd.Flags().StringP("output", "o", "", "one of "+strings.Join(formats, ", "))
	completeWith(cmd, "output", formats...)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *output != "" && !slices.Contains(formats, *output) {
			return fmt.Errorf("-o is %q; make it one of %s", *output, strings.Join(formats, ", "))
		}
		return nil
	}
}
