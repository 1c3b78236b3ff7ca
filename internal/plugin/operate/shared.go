package operate

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// API is the session's client, for the plugin's other verbs.
func (s *Session) API() client.Client { return s.api }

// Confirm shows title and returns nil if the user agrees to it, or has beforehand.
func (s *Session) Confirm(title string, yes bool) error {
	return s.agree(preview{title: title}, SwapOptions{Yes: yes})
}

// ParseTarget reads KIND/NAME or NAME. Each spelling of a set's kind gives "sts", and of a pod's "pod".
func ParseTarget(target string) (kind, name string) {
	switch kind, name = splitTarget(target); {
	case slices.Contains(setKinds, kind):
		kind = "sts"
	case kind != "" && slices.Contains(memberKinds, kind):
		kind = "pod"
	}
	return kind, name
}
