"""Show each GPU's load, power and temperature, and who uses it."""

from profileinsight import gpu

devices = gpu.devices()
if not devices:
    print("No GPU was found.", *devices.warnings)
for device in devices:
    sample = device.sample("load", "power", "cooling")
    readings = {"% busy": sample.load_percent, " W": sample.power_watts}
    readings[" °C"] = sample.temperature_celsius
    known = [f"{value:.0f}{unit}" for unit, value in readings.items() if value is not None]
    print(f"{device.id} {device.name}: {', '.join(known)}")
    for process in device.processes():
        print(f"  pid {process.pid} ({process.name}) of {process.user}")
