package reference

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The fields of a mountinfo line that the table reads.
const (
	idField   = 0
	pathField = 4
)

const rootEntry = "1 0 0:1 / / rw shared:1 - reference reference rw"

var escapeField = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace

// mountTable is a linker that lists its links in a file, as /proc/self/mountinfo lists mounts.
// The file alone says what is mounted, and lines that others put there are kept.
type mountTable struct {
	linker
	file string
}

func openMountTable(file string) (mountTable, error) {
	table := mountTable{file: file}
	lines, err := table.read()
	if err == nil {
		err = table.write(lines)
	}
	if err != nil {
		return table, fmt.Errorf("open mount table: %w", err)
	}
	return table, nil
}

func (t mountTable) mount(data string, p publication) error {
	if err := t.linker.mount(data, p); err != nil {
		return err
	}
	lines, err := t.read()
	if err != nil {
		return err
	}
	last := 1
	for _, line := range lines {
		if id, err := strconv.Atoi(field(line, idField)); err == nil {
			last = max(last, id)
		}
	}
	access := "rw"
	if p.ReadOnly {
		access = "ro"
	}
	entry := fmt.Sprintf("%d 1 0:1 %s %s %s shared:1 - reference reference rw", last+1, escapeField(data), escapeField(p.Path), access)
	return t.write(append(lines, entry))
}

func (t mountTable) isMounted(path string) (bool, error) {
	lines, err := t.read()
	return slices.ContainsFunc(lines, mountedAt(path)), err
}

func (t mountTable) unmount(p publication) error {
	if err := t.linker.unmount(p); err != nil {
		return err
	}
	lines, err := t.read()
	if err != nil {
		return err
	}
	return t.write(slices.DeleteFunc(lines, mountedAt(p.Path)))
}

func (t mountTable) read() ([]string, error) {
	content, err := os.ReadFile(t.file)
	lines := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		lines = []string{rootEntry}
	}
	return lines, ignoreMissing(err)
}

func (t mountTable) write(lines []string) error {
	return replaceFile(t.file, []byte(strings.Join(lines, "\n")+"\n"))
}

func mountedAt(path string) func(line string) bool {
	escaped := escapeField(path)
	return func(line string) bool { return field(line, pathField) == escaped }
}

func field(line string, index int) string {
	if fields := strings.Split(line, " "); index < len(fields) {
		return fields[index]
	}
	return ""
}
