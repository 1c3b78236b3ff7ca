// Package inspect is what the plugin's verbs list, history and explain do, and release-hold and purge,
// which act on what those show. It never writes a pod, a claim or a PV.
package inspect

import (
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

// Session is one run of a verb.
type Session struct {
	*operate.Session
	Format Format
}

// A command is a shell's words, quoted.
type command []string

// MarshalText is the command on one line.
func (c command) MarshalText() ([]byte, error) { return []byte(strings.Join(c, " ")), nil }

func (c command) pipe(next command) command { return slices.Concat(c, command{"|"}, next) }

// then runs next only if c has succeeded.
func (c command) then(next command) command { return slices.Concat(c, command{"&&"}, next) }

func (c command) into(file string) command { return slices.Concat(c, command{">", text.Quote(file)}) }

// kubectl is a command that reaches the cluster as this one did.
func (s Session) kubectl(args ...string) command {
	return text.Kubectl(slices.Concat(args, s.ClusterFlags))
}
