package sanity

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	csisanity "github.com/kubernetes-csi/csi-test/v5/pkg/sanity"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"

	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// Ginkgo runs only once in a process, so the test binary starts itself again for each run, with
// the suite as JSON in this variable.
const suiteVariable = "CSI_ORDINAL_SANITY_SUITE"

// suite is one run of csi-sanity. An empty field keeps csi-sanity's default.
type suite struct {
	Socket, ControllerSocket string
	MountFolder              string // where target and staging folders are made
	AccessType               string
	Bytes, ExpandedBytes     int64
	Focus, Skip              string // regular expressions over the names of specs

	ParametersFile, SnapshotParametersFile, MutableParametersFile, SecretsFile string

	ReportFile string
}

// results holds each spec's report under its full name.
type results map[string]types.SpecReport

func (s suite) run(t *testing.T) results {
	t.Helper()
	var err error
	s.MountFolder, err = os.MkdirTemp(s.MountFolder, "csi-sanity-")
	must(t, err)
	defer func() {
		// Never RemoveAll: it would reach into a volume that the driver left mounted.
		if err := os.Remove(s.MountFolder); err != nil {
			t.Logf("the driver left something behind: %v", err)
		}
	}()
	s.ReportFile = filepath.Join(t.TempDir(), "report.json")
	job, err := json.Marshal(s)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	child := exec.CommandContext(t.Context(), self)
	child.Env = append(process.Environment(), suiteVariable+"="+string(job))
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("run csi-sanity: %v\n%s", err, output)
	}

	content, err := os.ReadFile(s.ReportFile)
	must(t, err)
	var reports []types.Report
	must(t, json.Unmarshal(content, &reports))
	specs := results{}
	for _, report := range reports {
		for _, spec := range report.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
			if _, taken := specs[spec.FullText()]; taken {
				t.Fatalf("two specs are named %q", spec.FullText())
			}
			specs[spec.FullText()] = spec
		}
	}
	return specs
}

// runSuiteHere succeeds whatever the specs do: the parent judges them from the report.
func runSuiteHere(job string) error {
	var s suite
	if err := json.Unmarshal([]byte(job), &s); err != nil {
		return fmt.Errorf("read %s: %w", suiteVariable, err)
	}
	config := csisanity.NewTestConfig()
	config.Address, config.ControllerAddress = s.Socket, s.ControllerSocket
	config.TargetPath, config.StagingPath = filepath.Join(s.MountFolder, "mount"), filepath.Join(s.MountFolder, "staging")
	config.TestVolumeAccessType = cmp.Or(s.AccessType, config.TestVolumeAccessType)
	config.TestVolumeSize, config.TestVolumeExpandSize = cmp.Or(s.Bytes, config.TestVolumeSize), s.ExpandedBytes
	config.TestVolumeParametersFile, config.TestSnapshotParametersFile = s.ParametersFile, s.SnapshotParametersFile
	config.TestVolumeMutableParametersFile, config.SecretsFile = s.MutableParametersFile, s.SecretsFile
	defer csisanity.GinkgoTest(&config).Finalize()

	specs, reporter := ginkgo.GinkgoConfiguration()
	specs.RandomSeed = 1 // bare and wrapped run in the same order
	if s.Focus != "" {
		specs.FocusStrings = []string{s.Focus}
	}
	if s.Skip != "" {
		specs.SkipStrings = []string{s.Skip}
	}
	reporter.JSONReport, reporter.NoColor = s.ReportFile, true
	var interrupted error
	ginkgo.ReportAfterSuite("interruptions", func(report ginkgo.Report) {
		for _, reason := range report.SpecialSuiteFailureReasons {
			interrupted = errors.Join(interrupted, errors.New(reason))
		}
	})
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(ignoreVerdict{}, "csi-sanity", specs, reporter)
	return interrupted
}

type ignoreVerdict struct{}

func (ignoreVerdict) Fail() {}
