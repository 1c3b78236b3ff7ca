package browse

import (
	"errors"
	"fmt"

	"k8s.io/client-go/util/exec"
)

// An exec stream that is cut, as by a restart of kubelet, can end just as that of a command which has succeeded.
// A drill must not pass by that, so the statuses 0 and doneStatus change places on their way out of the pod.
const doneStatus = 213

// attested is command, with those two statuses exchanged. Its words stay arguments, which the shell does not read.
func attested(command []string) []string {
	script := fmt.Sprintf(`(exec "$@"); s=$?; case $s in 0) s=%[1]d;; %[1]d) s=0;; esac; exit $s`, doneStatus)
	return append([]string{"sh", "-c", script, "sh"}, command...)
}

// exitStatus reads how a stream has ended. wasAttested says whether its command came from [attested].
func exitStatus(ended error, wasAttested bool) (int, error) {
	exited, hasStatus := errors.AsType[exec.ExitError](ended)
	switch {
	case ended == nil && wasAttested:
		return 0, fmt.Errorf("the connection was cut before the command had ended, or the command's status was %d", doneStatus)
	case !hasStatus:
		return 0, ended
	case wasAttested && exited.ExitStatus() == doneStatus:
		return 0, nil
	}
	return exited.ExitStatus(), nil
}
