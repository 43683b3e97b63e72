package pi

import "net"

// allow lets a sealed Pi reach the probe's listener and the scripted model.
func (o Options) allow(probe net.Addr) error {
	urls := []string{"tcp://" + probe.String(), o.ModelURL}
	if o.Setup != nil {
		urls = append(urls, o.Setup.BaseURL)
	}
	for _, url := range urls {
		if url == "" {
			continue
		}
		if err := o.Home.Allow(url); err != nil {
			return err
		}
	}
	return nil
}
