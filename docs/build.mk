# Installed with their folders, so that relative links work as they do in the source tree.
nobase_dist_doc_DATA = \
	docs/apis.md \
	docs/awake.md \
	docs/bench.md \
	docs/bug-reports.md \
	docs/claims.md \
	docs/cli.md \
	docs/compute.md \
	docs/doctor.md \
	docs/events.md \
	docs/health.md \
	docs/install.md \
	docs/jobs.md \
	docs/macos.md \
	docs/monitoring.md \
	docs/performance.md \
	docs/pins.md \
	docs/protocol.md \
	docs/recipes.md \
	docs/shared-servers.md \
	docs/top.svg docs/tray.png \
	docs/contributing/adding.md \
	docs/contributing/architecture.md \
	docs/contributing/claims.md \
	docs/contributing/bench.md \
	docs/contributing/choosing.md \
	docs/contributing/holders.md \
	docs/contributing/linux.md \
	docs/contributing/macos.md \
	docs/contributing/model.md \
	docs/contributing/facts.md \
	docs/contributing/performance.md \
	docs/contributing/probes.md \
	docs/contributing/rules.md \
	docs/contributing/storage.md \
	docs/contributing/testing.md
