"""Declare a region's operations and bytes. Then: profileinsight roofline results/ --measure"""

from profileinsight import measure

x = y = [0.5] * 100_000
with measure.region("dot"):
    total = sum(a * b for a, b in zip(x, y, strict=True))
    measure.count("flops_fp64", 2 * len(x))
    measure.count("bytes", 16 * len(x))
print(total)
