package scaffold

import (
	"context"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/report"
)

// survey verifies the packages as they are. It describes them only if all pass. The file at configPath is the one being written.
func survey(ctx context.Context, options pipeline.Options, configPath string) ([]member, *report.Report, error) {
	options.NoCache = true
	surveyed, err := pipeline.Run(ctx, options)
	result := surveyed.Report
	if err != nil || result.Status != report.Passed {
		return nil, result, err
	}
	var secrets mask.Set
	secrets.Add(surveyed.Evidence.Secrets()...)
	var members []member
	for i, p := range result.Packages {
		m := member{target: p.Target, key: p.Name}
		var registered []evidence.Tool
		for k, run := range p.Runs {
			if !run.Advisory && run.Inventory != nil {
				m.runs, registered = append(m.runs, run), surveyed.Evidence.Packages[i].Runs[k].Loaded.Tools
			}
		}
		if len(m.runs) == 0 {
			continue
		}
		own, _ := config.Find(p.Dir) // The run has just read it.
		m.configured = own != "" && fsx.Real(own) != fsx.Real(configPath)
		if len(options.Pi) == 0 && !m.configured {
			m.floor = floorOf(p, surveyed.Evidence.Packages[i].Manifest)
		}
		m.published = !options.Offline && isPublished(ctx, surveyed.Evidence.Packages[i])
		m.offered, _ = m.everywhere(tools)
		for _, name := range m.offered {
			if k := slices.IndexFunc(registered, func(tool evidence.Tool) bool { return tool.Name == name }); k >= 0 {
				description, parameters := secrets.Text(registered[k].Description), secrets.Text(string(registered[k].Parameters))
				m.tools = append(m.tools, evidence.Tool{Name: name, Description: description, Parameters: []byte(parameters)})
			}
		}
		members = append(members, m)
	}
	return members, result, nil
}
