package operate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// reshape puts the values of --class and --size into data.
func reshape(data *v1alpha1.CustomSource, members []member.Member, classes, sizes []string) (err error) {
	data.StorageClasses, err = byClaim("--class", classes, members, func(name string) (string, error) { return name, nil })
	if err != nil {
		return err
	}
	data.Sizes, err = byClaim("--size", sizes, members, func(typed string) (v1alpha1.Size, error) { return parseSize("--size", typed, 1<<20) })
	return err
}

// byClaim reads a flag's [TEMPLATE=]VALUE values. A value with no template is for every claim whose template has none of its own.
func byClaim[T any](flag string, values []string, members []member.Member, parse func(string) (T, error)) (map[string]T, error) {
	if len(values) == 0 {
		return nil, nil
	}
	templates := sift.Map(members[0].Slots(), func(slot member.Slot) string { return slot.Template })
	typed := map[string]string{}
	for _, given := range values {
		template, value, named := strings.Cut(given, "=")
		if !named {
			template, value = "", given
		}
		switch {
		case named && !slices.Contains(templates, template):
			return nil, fmt.Errorf("%s %q: %s", flag, given, noTemplate(members[0], template))
		case value == "":
			return nil, fmt.Errorf("%s %q has no value", flag, given)
		case typed[template] != "":
			return nil, fmt.Errorf("%s is given twice for %s", flag, cmp.Or(template, "all templates"))
		}
		typed[template] = value
	}
	chosen := map[string]T{}
	for _, slot := range member.SlotsOf(members) {
		if value := cmp.Or(typed[slot.Template], typed[""]); value != "" {
			parsed, err := parse(value)
			if err != nil {
				return nil, err
			}
			chosen[slot.Claim()] = parsed
		}
	}
	return chosen, nil
}

// parseSize refuses less than least, which is a forgotten unit, or 500m for 500M.
func parseSize(flag, typed string, least int64) (v1alpha1.Size, error) {
	const most = 1 << 59
	// An exponent could ask the parser for a number with a billion digits.
	size, err := resource.ParseQuantity(strings.NewReplacer("e", "?", "E", "?").Replace(typed))
	if err != nil || size.CmpInt64(least) < 0 || size.CmpInt64(most) > 0 {
		return "", fmt.Errorf("%s %q is not a number of bytes from %s up; write it as Kubernetes does, as in 500Mi or 20Gi",
			flag, typed, resource.NewQuantity(least, resource.BinarySI))
	}
	return v1alpha1.Size(resource.NewQuantity(size.Value(), size.Format).String()), nil
}

// noTemplate says that m has no such claim template. A claim that is mounted by name stands for itself.
func noTemplate(m member.Member, name string) string {
	word := "template"
	if m.Set.Kind != "" {
		word = "claim"
	}
	templates := sift.Map(m.Slots(), func(slot member.Slot) string { return slot.Template })
	return fmt.Sprintf("%s has no %s %q; %s", m.Set.Title(), word, name, text.Choices(word+"s", templates))
}
