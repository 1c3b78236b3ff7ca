package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// inputFlags say where a verb's manifests are.
type inputFlags struct {
	paths     []string
	recursive bool
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, "a file or folder of manifests, or - for standard input; may be repeated")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "read folders within folders too")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return fmt.Errorf("unexpected argument %q; give each file or folder with its own -f", args[0])
		case len(f.paths) == 0:
			return errors.New("give the manifests with -f FILE, -f DIR or -f -")
		}
		return nil
	}
}

func (p *plugin) load(f inputFlags) (*manifest.Bundle, error) {
	return manifest.Load(f.paths, f.recursive, p.In)
}

// emit writes all of the manifests or none, since what reads them is often kubectl apply.
func (p *plugin) emit(bundle *manifest.Bundle, report *inject.Report) error {
	out, err := bundle.Bytes()
	if err != nil {
		return err
	}
	if _, err := p.Out.Write(out); err != nil {
		return fmt.Errorf("write manifests: %w", err)
	}
	fmt.Fprint(p.ErrOut, report)
	return nil
}
