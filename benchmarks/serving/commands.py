"""python -m benchmarks serving: the figures in docs/server.md, docs/batches.md and docs/formats.md."""

from cyclopts import App

app = App(name="serving", help="Measure the server, batches, Ray and the page.")
app.command("benchmarks.serving.server:main", name="server")
app.command("benchmarks.serving.batches:batch", name="batch")
app.command("benchmarks.serving.batches:ray", name="ray")
app.command("benchmarks.serving.page:long_page", name="page")
app.command("benchmarks.serving.page:screenshot", name="screenshot")
