package testcluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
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

	tokenLife = 24 * time.Hour
)

// Account returns a client with the rights of an existing service account.
func (c *Cluster) Account(namespace, account string) (*Client, error) {
	return c.AccountOnNode(namespace, account, "")
}

// AccountOnNode is Account with the token that kubelet would give a pod on node: it carries the
// node's name. It creates that pod, which never runs; the Node need not exist.
func (c *Cluster) AccountOnNode(namespace, account, node string) (*Client, error) {
	api, err := typedcorev1.NewForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLife.Seconds()))}}
	if node != "" {
		pod, err := api.Pods(namespace).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "token-" + strings.ToLower(rand.Text())},
			Spec:       corev1.PodSpec{NodeName: node, ServiceAccountName: account, Containers: []corev1.Container{{Name: "idle", Image: "none"}}},
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, fmt.Errorf("create a pod on %q: %w", node, err)
		}
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	}
	if request, err = api.ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("get a token of account %q: %w", account, err)
	}
	return c.clientWith(request.Status.Token)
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
