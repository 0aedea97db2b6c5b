# make [BUILD=DIR]: one program for each job. Run one as: PROGRAM faulty|fixed [STEPS]
BUILD ?= ../../../build/workloads/opencl
CFLAGS = -O1 -g -fno-inline -std=c11 -D_DEFAULT_SOURCE -Wall -Wextra -Wshadow

all: $(patsubst %.c,$(BUILD)/%,$(filter-out job.c,$(wildcard *.c)))

$(BUILD)/job.o: job.c job.h
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -c -o $@ $<

$(BUILD)/%: %.c $(BUILD)/job.o
	$(CC) $(CFLAGS) -o $@ $^ $(LDFLAGS) -lOpenCL -lpthread -lm
