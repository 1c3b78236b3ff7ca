// Package browse tests browse on stand-ins for kubelets and sidecars. They run no command, so that part is tested on the lab.
package browse
