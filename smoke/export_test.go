package smoke

import (
	"context"

	"github.com/piverify/piverify/sandbox"
)

type PiSession = piSession

// RunWith is Run with something else in the place of Pi.
func RunWith(ctx context.Context, install *sandbox.Install, scenario Scenario, options Options, start sessionStarter) (Result, error) {
	played, err := observe(ctx, install, scenario, options, start)
	if err != nil {
		return Result{}, err
	}
	return judge(played), nil
}
