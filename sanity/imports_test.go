package sanity

import (
	"encoding/json"
	"go/ast"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const module = "github.com/csi-ordinal/csi-ordinal/"

// importRule forbids the packages that match from to reach those that match to. A pattern is for a
// whole path, and this module's are written without its name.
type importRule struct {
	why, from, to string
	// direct leaves out what is only reached through another package.
	direct bool
	// but is what may be reached all the same.
	but string
}

const (
	rules       = `proxy/(guard|recorder|rewrite)`
	shipped     = `cmd/(ordinal-proxy|ordinal-controller|ordinal-mover|kubectl-ordinal)`
	ownPackages = `(cmd|deploy|driver|internal|proxy|sanity)(/.*)?`
	apiClients  = `k8s\.io/client-go/.*|sigs\.k8s\.io/controller-runtime(/.*)?`
	manager     = `sigs\.k8s\.io/controller-runtime/pkg/manager`
)

// under matches these folders of internal, and every package in them.
func under(folders ...string) string { return `internal/(` + strings.Join(folders, "|") + `)(/.*)?` }

// layers has, for each folder of internal, the other folders that its packages may import.
var layers = map[string][]string{
	"api":        {},
	"base":       {},
	"mover":      {"base"},
	"model":      {"api", "base"},
	"kube":       {"api", "base", "model"},
	"ledger":     {"api", "base", "model", "kube"},
	"ops":        {"api", "base", "model", "kube", "ledger"},
	"sidecar":    {"api", "base", "model", "kube", "ledger"},
	"controller": {"api", "base", "model", "kube", "ledger", "ops"},
	"inject":     {"api", "base", "model"},
	"plugin":     {"api", "base", "model", "kube", "ledger", "ops", "inject"},
	"testkit":    {"api", "base", "model", "kube", "ledger", "ops", "sidecar", "controller", "mover"},
}

var importRules = []importRule{
	{why: "commands are wiring only", from: `cmd/.*`, to: ownPackages, direct: true, but: `driver/reference|internal/(plugin/cli|base/command|base/version|controller|mover|sidecar)`},
	{why: "the forwarder knows no policy", from: `proxy|driver`, to: rules + `|` + under("api", "model", "kube", "ledger") + `|` + apiClients},
	{why: "the driver's connection is below the forwarder", from: `driver(/.*)?`, to: `proxy(/.*)?`},
	{why: "each rule stands alone", from: rules, to: rules},
	{why: "each reconciler stands alone", from: `internal/controller/.*`, to: `internal/controller/.*`, but: `internal/controller/watches`},
	{why: "the reference driver is bare", from: `driver/reference`, to: `driver|` + under("api", "model", "ledger") + `|` + apiClients},
	{why: "the proxy never reads a swap, and writes no pod, claim or PV", from: `cmd/ordinal-proxy`, to: under("ops", "controller", "plugin")},
	{why: "the proxy runs on every node, and stays small", from: `cmd/ordinal-proxy`, to: `sigs\.k8s\.io/controller-runtime(/.*)?|k8s\.io/client-go/kubernetes(/.*)?`},
	{why: "the proxy links only the API groups that it needs", from: `internal/(kube|kube/kubeview|ledger|ledger/decision|sidecar|sidecar/.*)|` + rules, to: `k8s\.io/api/.*`, direct: true, but: `k8s\.io/api/(apps|core|storage)/v1`},
	{why: "the controller never calls a driver or a terminal", from: `cmd/ordinal-controller`, to: `proxy(/.*)?|driver|` + under("plugin", "sidecar")},
	{why: "the plugin records intent, and the controller acts", from: `cmd/kubectl-ordinal`, to: `proxy(/.*)?|driver|` + manager + `|` + under("controller", "sidecar")},
	{why: "shared work has no manager and no metrics", from: `internal/ops/.*`, to: manager + `|github\.com/prometheus/.*`, direct: true},
	{why: "decisions do no I/O", from: `internal/(api/.*|model/.*)`, to: apiClients},
	{why: "decisions do no I/O", from: `internal/(api/.*|model/.*)`, to: `os(/.*)?|net(/.*)?`, direct: true},
	{why: "the stand-ins must not share the product's bugs", from: `internal/testkit/fakenode`, to: under("model"), direct: true},
	{why: "only the proxy can have a ledger file", from: `cmd/(ordinal-controller|kubectl-ordinal)`, to: `internal/ledger/file`},
	{why: "no test code or fault injection is shipped", from: shipped, to: `testing|driver/reference|sanity(/.*)?|` + under("testkit")},
}

// layerRules fails for a folder of internal that has no place in layers.
func layerRules(t *testing.T) []importRule {
	var all []importRule
	for _, entry := range rig.Must(os.ReadDir("../internal"))(t) {
		below, known := layers[entry.Name()]
		if !known {
			t.Errorf("internal/%s is not among the layers", entry.Name())
		}
		all = append(all, importRule{
			why:  "it may import only these folders: " + strings.Join(below, ", "),
			from: "internal/" + entry.Name() + "(/.*)?", to: `internal/.*`, direct: true, but: under(append(below, entry.Name())...),
		})
	}
	return all
}

type listedPackage struct {
	ImportPath    string
	Imports, Deps []string
}

func TestPackagesKeepToTheirParts(t *testing.T) {
	// go test repeats a cached result unless this process has read the files that it depends on.
	inspect(t, "..", func(ast.Node) {})
	var packages []listedPackage
	listing := rig.Must(exec.CommandContext(t.Context(), "go", "list", "-buildvcs=false", "-json=ImportPath,Imports,Deps", "../...").Output())(t)
	for decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(string(listing), module, ""))); decoder.More(); {
		packages = append(packages, listedPackage{})
		rig.OK(t, decoder.Decode(&packages[len(packages)-1]))
	}
	for _, rule := range slices.Concat(importRules, layerRules(t)) {
		from, to, but := whole(rule.from), whole(rule.to), whole(rule.but)
		// A package that is renamed must not drop out of its rule unseen.
		for _, pattern := range alternatives(rule.from) {
			if !slices.ContainsFunc(packages, func(p listedPackage) bool { return whole(pattern).MatchString(p.ImportPath) }) {
				t.Errorf("no package matches %s", pattern)
			}
		}
		for _, p := range packages {
			if !from.MatchString(p.ImportPath) {
				continue
			}
			reached := p.Deps
			if rule.direct {
				reached = p.Imports
			}
			if i := slices.IndexFunc(reached, func(path string) bool { return to.MatchString(path) && !but.MatchString(path) }); i >= 0 {
				t.Errorf("%s reaches %s, but %s", p.ImportPath, reached[i], rule.why)
			}
		}
	}
}

// alternatives takes a|b/(c|d) apart into a, b/c and b/d.
func alternatives(pattern string) []string {
	var all []string
	for _, part := range regexp.MustCompile(`([^|(]+)(?:\(([^)]*)\)(\??))?`).FindAllStringSubmatch(pattern, -1) {
		for end := range strings.SplitSeq(part[2], "|") {
			all = append(all, part[1]+"("+end+")"+part[3])
		}
	}
	return all
}

func TestProxyNeverNamesASwap(t *testing.T) {
	for _, folder := range []string{"proxy", "internal/kube", "internal/ledger", "internal/sidecar"} {
		inspect(t, "../"+folder, func(node ast.Node) {
			if name, ok := node.(*ast.Ident); ok && strings.HasPrefix(name.Name, "VolumeSwap") {
				t.Errorf("%s names %s, but the proxy never reads a swap", folder, name.Name)
			}
		})
	}
}

func TestModuleHasOnlyItsUsualFoldersAndReplacesNothing(t *testing.T) {
	for _, entry := range rig.Must(os.ReadDir(".."))(t) {
		// bin and dist are what make builds.
		if entry.IsDir() && !whole(ownPackages+`|docs|bin|dist|\..*`).MatchString(entry.Name()) {
			t.Errorf("there is a top-level folder %s", entry.Name())
		}
	}
	if replacements := captures(`(?m)^(replace.*)`, string(rig.Must(os.ReadFile("../go.mod"))(t))); replacements != nil {
		t.Errorf("go.mod has %q, so go install would refuse the module", replacements)
	}
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }
