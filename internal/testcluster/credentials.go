package testcluster

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	certFile       = "api.crt"
	keyFile        = "api.key"
	signingKeyFile = "accounts.key"
	tokenFile      = "tokens.csv"
)

// Account returns a client with the rights of an existing service account.
func (c *Cluster) Account(namespace, account string) (*Client, error) {
	return c.accountClient(namespace, account)
}

// AccountOnNode is Account with the token that kubelet would give a pod on node: it carries the
// node's name. It creates that pod, which never runs; the Node need not exist.
func (c *Cluster) AccountOnNode(namespace, account, node string) (*Client, error) {
	pod := corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "token-" + strings.ToLower(rand.Text())},
		Spec: corev1.PodSpec{
			NodeName:           node,
			ServiceAccountName: account,
			Containers:         []corev1.Container{{Name: "idle", Image: "none"}},
		},
	}
	text, err := json.Marshal(pod)
	if err != nil {
		return nil, fmt.Errorf("encode a pod on %q: %w", node, err)
	}
	if err := c.Apply(string(text)); err != nil {
		return nil, err
	}
	return c.accountClient(namespace, account, "--bound-object-kind=Pod", "--bound-object-name="+pod.Name)
}

func (c *Cluster) accountClient(namespace, account string, flags ...string) (*Client, error) {
	token, err := c.Kubectl(append([]string{"create", "token", "--namespace", namespace, account}, flags...)...)
	if err != nil {
		return nil, err
	}
	return c.clientWith(strings.TrimSpace(token))
}

// writeCredentials makes the servers' keys, and returns the administrator's client.
func (c *Cluster) writeCredentials() (*Client, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return nil, fmt.Errorf("make the serving certificate: %w", err)
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, fmt.Errorf("make the token signing key: %w", err)
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		certFile:       certificate,
		keyFile:        key,
		signingKeyFile: signingKey,
		tokenFile:      []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return nil, fmt.Errorf("write credentials: %w", err)
		}
	}
	return c.clientWith(token)
}

func (c *Cluster) clientWith(token string) (*Client, error) {
	const name = "test"
	path := c.path("kubeconfig-" + rand.Text())
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: loopbackURL("https", c.apiPort), CertificateAuthority: c.path(certFile)},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return nil, fmt.Errorf("write a kubeconfig: %w", err)
	}
	return Connect(path)
}
