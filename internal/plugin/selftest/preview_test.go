package selftest

import (
	"strings"
	"testing"

	storagev1 "k8s.io/api/storage/v1"
)

func TestPreviewSaysThatTheDriverKeepsFolders(t *testing.T) {
	for setting, keeps := range map[string]bool{
		"onDelete=retain": true, "ondelete=Archive": true, "archiveOnDelete=true": true,
		"onDelete=delete": false, "archiveOnDelete=false": false, "tier=archive": false,
	} {
		key, value, _ := strings.Cut(setting, "=")
		said := removal(&storagev1.StorageClass{Parameters: map[string]string{key: value}})
		if strings.Contains(said, setting) != keeps || strings.Contains(said, "all of that") == keeps {
			t.Errorf("%s: the preview says %q", setting, said)
		}
	}
}
