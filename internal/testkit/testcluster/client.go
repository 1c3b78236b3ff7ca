package testcluster

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const snapshotModule = "github.com/kubernetes-csi/external-snapshotter/client/v8"

// Client is one user's way into a cluster.
type Client struct {
	// Kubeconfig is the path to give to a program.
	Kubeconfig string
	// Config is the same for a client in this process, without a rate limit.
	Config *rest.Config
}

// Connect returns the client that a kubeconfig file describes.
func Connect(kubeconfig string) (*Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig %q: %w", kubeconfig, err)
	}
	config.QPS = -1
	return &Client{Kubeconfig: kubeconfig, Config: config}, nil
}

// Kubectl runs kubectl and returns its standard output. An error holds its standard error.
func (c *Client) Kubectl(args ...string) (string, error) {
	return c.KubectlWithInput("", args...)
}

// KubectlWithInput is Kubectl with text on standard input.
func (c *Client) KubectlWithInput(input string, args ...string) (string, error) {
	path, err := find("kubectl")
	if err != nil {
		return "", err
	}
	// The discovery cache is keyed by address, which a later cluster can have too.
	cache := filepath.Join(filepath.Dir(c.Kubeconfig), "kubectl-cache")
	cmd := exec.Command(path, append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", cache}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := output(cmd)
	if err != nil {
		return out, fmt.Errorf("kubectl %s: %w", strings.Join(args, " "), err)
	}
	return out, nil
}

// Apply applies YAML or JSON text, and returns once the CRDs in it are served.
func (c *Client) Apply(text string) error { return c.apply(text, "--filename=-") }

// ApplyKustomize is Apply for a folder with a kustomization.yaml.
func (c *Client) ApplyKustomize(dir string) error { return c.apply("", "--kustomize="+dir) }

// InstallSnapshotCRDs applies the VolumeSnapshot CRDs at the version in go.mod.
func (c *Client) InstallSnapshotCRDs() error {
	if _, err := output(exec.Command("go", "mod", "download", snapshotModule)); err != nil {
		return fmt.Errorf("download %s: %w", snapshotModule, err)
	}
	dir, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", snapshotModule))
	if err != nil {
		return fmt.Errorf("find %s: %w", snapshotModule, err)
	}
	var files []string
	for _, kind := range []string{"volumesnapshotclasses", "volumesnapshotcontents", "volumesnapshots"} {
		files = append(files, "--filename="+filepath.Join(strings.TrimSpace(dir), "config/crd", "snapshot.storage.k8s.io_"+kind+".yaml"))
	}
	return c.apply("", files...)
}

func (c *Client) apply(input string, sources ...string) error {
	names, err := c.KubectlWithInput(input, append([]string{"apply", "--output=name"}, sources...)...)
	if err != nil {
		return err
	}
	for name := range strings.FieldsSeq(names) {
		if crd, ok := strings.CutPrefix(name, "customresourcedefinition.apiextensions.k8s.io/"); ok {
			if err := c.awaitCRD(crd); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitCRD waits for discovery, which lists a kind only after its CRD is established.
// `kubectl wait` can return before that, and fails on a CRD that has no conditions yet.
func (c *Client) awaitCRD(name string) error {
	_, group, _ := strings.Cut(name, ".")
	err := wait.PollUntilContextTimeout(context.Background(), pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		served, err := c.Kubectl("api-resources", "--output=name", "--api-group="+group)
		return err == nil && slices.Contains(strings.Fields(served), name), nil
	})
	if err != nil {
		return fmt.Errorf("wait for CRD %q to be served: %w", name, err)
	}
	return nil
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
