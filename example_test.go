package piverify_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/piverify/piverify"
)

func ExampleVerify() {
	result, err := piverify.Verify(context.Background(), piverify.Options{
		Targets: []string{"examples/greeter"},
		Pi:      []string{"1.10.0"},
		Log:     slog.Default(),
	})
	if err != nil {
		log.Fatal(err)
	}
	if result.ExitCode() != 0 {
		log.Print(piverify.Render(os.Stdout, "text", result))
	}
	greeter := result.Packages[0]
	fmt.Println(greeter.Name, greeter.Status, greeter.Runs[0].Inventory.Tools)
	// Output: pi-greeter passed [greet]
}
