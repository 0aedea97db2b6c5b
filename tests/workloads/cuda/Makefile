# make [ARCH=sm_90] [BUILD=DIR]: one program for each job. Run one as: PROGRAM SIDE [STEPS]
ARCH ?= sm_90
BUILD ?= ../../../build/workloads
NVCCFLAGS = -O2 -std=c++17 -arch=$(ARCH) -lineinfo

all: $(patsubst %.cu,$(BUILD)/%,$(wildcard *.cu))

$(BUILD)/healthy_gemm: LDLIBS = -lcublas
$(BUILD)/healthy_nccl: LDLIBS = -lnccl

$(BUILD)/%: %.cu $(wildcard *.cuh)
	@mkdir -p $(BUILD)
	nvcc $(NVCCFLAGS) -o $@ $< $(LDLIBS)
