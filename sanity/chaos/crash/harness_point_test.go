//go:build api

package crash

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// point is a moment at which the controller is killed.
type point struct {
	// after is set if the write is stored, and its reply lost.
	after bool
	// write is a name that [namer] gives.
	write string
}

func (p point) String() string {
	if p.after {
		return "after " + p.write
	}
	return "before " + p.write
}

// namer names a scene's writes by what they change, so that a write has the same name in every run.
// It knows no list of writes, so one that is new has a name too.
type namer struct {
	// volumes has the PVs in the order in which they were made.
	volumes []string
	// whole has each swap and record as the controller last stored it.
	whole map[string][]byte
	// times counts the stored writes of each description.
	times map[string]int
}

func newNamer() *namer { return &namer{whole: map[string][]byte{}, times: map[string]int{}} }

// name is w's name. Call stored if w is.
func (n *namer) name(w stage.Write) (name string, stored func()) {
	description := n.general(strings.TrimSuffix(w.String()+": "+n.change(w), ": "))
	return fmt.Sprintf("%s #%d", description, n.times[description]+1), func() {
		n.times[description]++
		if w.Method != http.MethodPatch {
			n.whole[w.Resource+w.Name] = w.Body
		}
	}
}

var (
	volumeName = regexp.MustCompile(`pvc-[-0-9a-f]{36}`)
	swapUID    = regexp.MustCompile(`-swap-[0-9a-f]{8}-`)
	moverUID   = regexp.MustCompile(`ordinal-mover-[0-9a-f]{8}(-[-0-9a-f]{27})?`)
	claimUID   = regexp.MustCompile(`populate-(ordinal-)?[0-9a-f]{8}(-[-0-9a-f]{27})?`)
	replica    = regexp.MustCompile(`web-[a-z0-9]+-[a-z0-9]{5}`)
	worldName  = regexp.MustCompile(`world-\d+`)
)

func (n *namer) general(text string) string {
	text = claimUID.ReplaceAllString(replica.ReplaceAllString(text, "web"), "populate")
	text = worldName.ReplaceAllString(moverUID.ReplaceAllString(text, "mover"), "world")
	return volumeName.ReplaceAllStringFunc(swapUID.ReplaceAllString(text, "-swap-"), func(name string) string {
		if !slices.Contains(n.volumes, name) {
			n.volumes = append(n.volumes, name)
		}
		return fmt.Sprint("PV", slices.Index(n.volumes, name)+1)
	})
}

func (n *namer) change(w stage.Write) string {
	before := n.whole[w.Resource+w.Name]
	switch {
	case w.Method == http.MethodPatch:
		return strings.Join(differences("", nil, w.Body, 2), ", ")
	case w.Resource == "volumeswaps":
		was, is := parse[v1alpha1.VolumeSwap](before), parse[v1alpha1.VolumeSwap](w.Body)
		if was.Status.Step != is.Status.Step {
			return "to " + string(is.Status.Step)
		}
		if fields := differences("", object(before)["status"], object(w.Body)["status"], 3); len(fields) > 0 {
			return fmt.Sprintf("at %s, %s", is.Status.Step, strings.Join(fields, ", "))
		}
		return fmt.Sprintf("at %s, %s", is.Status.Step, is.Outcome().Message)
	case w.Resource == "volumerecords":
		was, is := parse[v1alpha1.VolumeRecord](before).Status.Timeline, parse[v1alpha1.VolumeRecord](w.Body).Status.Timeline
		if len(is) > len(was) {
			return is[len(is)-1].Reason
		}
	}
	return ""
}

// differences lists the paths, down to depth, at which two JSON values differ. A list counts as its last item.
func differences(path string, a, b json.RawMessage, depth int) []string {
	// These change by the clock, or by what else has happened.
	if bytes.Equal(a, b) || slices.Contains([]string{"metadata.resourceVersion", "conditions", "deadline", "members.copy.progress"}, path) {
		return nil
	}
	was, is := object(a), object(b)
	if depth == 0 || is == nil {
		return []string{path}
	}
	var paths []string
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		paths = append(paths, differences(strings.TrimPrefix(path+"."+key, "."), was[key], is[key], depth-1)...)
	}
	return paths
}

func object(text json.RawMessage) map[string]json.RawMessage {
	if items := parse[[]json.RawMessage](text); len(items) > 0 {
		text = items[len(items)-1]
	}
	return parse[map[string]json.RawMessage](text)
}

// parse is the zero value for text that is no T.
func parse[T any](text []byte) (value T) {
	_ = json.Unmarshal(text, &value)
	return value
}
