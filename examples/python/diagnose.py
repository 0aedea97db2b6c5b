"""Diagnose a job, price its best fixes, and compare that with the job really fixed."""

from pathlib import Path

import profileinsight

examples = Path(__file__).parent.parent
report = profileinsight.analyze(examples / "train-before.json.gz")
print(report.summary)
for finding in report.findings:
    if finding.saving:
        print(f"  {finding.saving.expected:4.0%}  {finding.title}")

print(report.kernels(by="class"))
print(profileinsight.whatif(report, fix=report.findings))

comparison = profileinsight.diff(report, examples / "train-after.json.gz")
print(f"Measured: {comparison.before_ns / 1e6:.0f} ms to {comparison.after_ns / 1e6:.0f} ms")
