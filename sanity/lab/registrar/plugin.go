package main

import (
	"context"
	"errors"
	"fmt"

	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"
)

var errRefused = errors.New("kubelet refused the driver")

// plugin answers kubelet's plugin watcher.
type plugin struct {
	registration.UnimplementedRegistrationServer

	name, socket string
	// refuse ends the program, so that its restart registers the driver again.
	refuse context.CancelCauseFunc
}

func (p *plugin) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	return &registration.PluginInfo{Type: registration.CSIPlugin, Name: p.name, Endpoint: p.socket, SupportedVersions: []string{"1.0.0"}}, nil
}

func (p *plugin) NotifyRegistrationStatus(_ context.Context, status *registration.RegistrationStatus) (*registration.RegistrationStatusResponse, error) {
	if !status.GetPluginRegistered() {
		p.refuse(fmt.Errorf("%w: %s", errRefused, status.GetError()))
	}
	return &registration.RegistrationStatusResponse{}, nil
}
