package sanity

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func help(t *testing.T, command string, verb ...string) string {
	t.Helper()
	program := rig.Must(builder.Build(t.Context(), "cmd/"+command))(t)
	return string(rig.Must(exec.CommandContext(t.Context(), program, append(verb, "--help")...).Output())(t))
}

// withDefault writes a flag so that equal defaults compare equal. Like --help, it leaves a zero value out.
func withDefault(flag, value string) string {
	value = strings.Trim(value, "\"`")
	if d, err := time.ParseDuration(value); err == nil {
		value = d.String()
	}
	if slices.Contains([]string{"", "0s", "false"}, value) {
		return flag
	}
	return flag + "=" + value
}

func defaultIn(usage string) string {
	return strings.Join(captures(`\(default ([^)]+)\)$`, usage), "")
}

func TestReferenceHasTheProgramsFlagsAndDefaults(t *testing.T) {
	reference := readPage(t, "../docs/reference/names.md")
	for _, command := range []string{"ordinal-proxy", "ordinal-controller"} {
		var inCode, listed []string
		for _, match := range regexp.MustCompile(`(?m)^  -(\S+).*\n +\t(.*)`).FindAllStringSubmatch(help(t, command), -1) {
			inCode = append(inCode, withDefault(strings.Repeat("-", min(len(match[1]), 2))+match[1], defaultIn(match[2])))
		}
		for _, row := range rowsOf(section(reference, "Flags of "+command)+section(reference, "Flags of both programs"), "Flag") {
			// A cell such as "Required" says in words that there is no default.
			defaults := captures("(?:^|, )([a-z0-9`][^,]*)", row[1])
			for i, flag := range quoted(row[0]) {
				if i < len(defaults) {
					flag = withDefault(flag, defaults[i])
				}
				listed = append(listed, flag)
			}
		}
		wantSame(t, "flags of "+command, inCode, listed)
	}
}

func pluginRows(t *testing.T) [][]string {
	t.Helper()
	return rowsOf(section(readPage(t, "../docs/reference/names.md"), "Verbs and flags of the plugin"), "Verb")
}

// helpPart is the lines under a title of the plugin's help.
func helpPart(help, title string) string {
	_, part, _ := strings.Cut(help, "\n"+title+":\n")
	part, _, _ = strings.Cut(part, "\n\n")
	return part
}

func TestReferenceHasThePluginsVerbsFlagsAndDefaults(t *testing.T) {
	rows := pluginRows(t)
	wantSame(t, "verbs", captures(`(?m)^  (\S+)`, helpPart(help(t, "kubectl-ordinal"), "Available Commands")), namesOf(rows))
	for _, row := range rows {
		verb := quoted(row[0])[0]
		var inCode []string
		listed := []string{"-h/--help"}
		for _, match := range regexp.MustCompile(`(?m)^ +((?:-\w, )?--[a-z-]+)(.*)`).FindAllStringSubmatch(helpPart(help(t, "kubectl-ordinal", verb), "Flags"), -1) {
			inCode = append(inCode, withDefault(strings.Replace(match[1], ", ", "/", 1), defaultIn(match[2])))
		}
		for _, entry := range quoted(row[1]) {
			flag, value, _ := strings.Cut(entry, "=")
			listed = append(listed, withDefault(flag, value))
		}
		wantSame(t, "flags of "+verb, inCode, listed)
	}
}

// The reference only names the plugin's flags, and leaves their meanings to the pages that it links.
func TestGuidesExplainThePluginsFlagsAndNoOthers(t *testing.T) {
	known := map[string][]string{}
	for _, row := range pluginRows(t) {
		var guides strings.Builder
		for _, link := range links(row[2]) {
			file, _, _ := strings.Cut(link, "#")
			file = path.Join("reference", file)
			guides.WriteString(readPage(t, "../docs/"+file))
			known[file] = append(known[file], flagsIn(row[1])...)
		}
		explained := flagsIn(guides.String())
		for _, entry := range quoted(row[1]) {
			if !slices.ContainsFunc(flagsIn(entry), func(spelling string) bool { return slices.Contains(explained, spelling) }) {
				t.Errorf("%s has the flag %s, which is not in %s", row[0], entry, row[2])
			}
		}
	}
	for file, flags := range known {
		for _, row := range rowsOf(readPage(t, "../docs/"+file), "Flag") {
			for _, flag := range flagsIn(row[0]) {
				if flag != "-n" && !slices.Contains(flags, flag) { // -n is kubectl's own
					t.Errorf("docs/%s explains %s, which none of its verbs has", file, flag)
				}
			}
		}
	}
}

func flagsIn(text string) []string { return captures("(?:^|[ `/(\\[])(--?[A-Za-z][a-z-]*)", text) }
