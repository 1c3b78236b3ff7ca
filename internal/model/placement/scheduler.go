package placement

import "regexp"

var volumeZone = regexp.MustCompile(`(?i)volume('s)? node affinity|no available volume zone`)

// BlamesVolume tells whether the scheduler's message, old or new, speaks of a node that cannot reach the pod's volume.
func BlamesVolume(message string) bool { return volumeZone.MatchString(message) }
