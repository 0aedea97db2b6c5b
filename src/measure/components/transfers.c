/* Bytes through files, storage and the network. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "gpu/files.h"
#include "measure/components/components.h"
#include "measure/components/kernel_files.h"

struct io_line {
    const char *key;
    bool of_thread;
};

static double read_io(void *state)
{
    const struct io_line *line = state;
    /* The file does not yet count the reading of itself. */
    uint64_t ours = strcmp(line->key, "rchar:") == 0 ? pi_uncounted_bytes(line->of_thread) : 0;
    const char *path = line->of_thread ? "/proc/thread-self/io" : "/proc/self/io";
    return pi_read_kernel_number(path, line->key) - (double)ours;
}

static const char *why_no_io(const struct pi_component *component)
{
    return isnan(read_io(component->data)) ? "the kernel does not give /proc/self/io" : NULL;
}

/* Columns of /proc/net/dev. */
enum {
    RECEIVED_BYTES = 0,
    RECEIVED_PACKETS = 1,
    SENT_BYTES = 8,
    SENT_PACKETS = 9,
};

/* Bridges, bonds and tunnels repeat what the cards carry. A container may have no card. */
struct traffic {
    double of_cards;
    double of_others;
};

static void add_interface(char *line, int column, struct traffic *traffic)
{
    char *next = strrchr(line, ':');
    if (!next)
        return;
    *next++ = '\0';
    const char *name = line + strspn(line, " ");
    if (strcmp(name, "lo") == 0)
        return;
    double count = 0;
    for (int i = 0; i <= column; i++)
        count = (double)strtoull(next, &next, 10);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/class/net/%.64s/device", pi_machine_root(), name);
    double *sum = access(path, F_OK) == 0 ? &traffic->of_cards : &traffic->of_others;
    *sum = isnan(*sum) ? count : *sum + count;
}

static double read_network(void *column)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/proc/net/dev", pi_machine_root());
    int file = pi_open_file(AT_FDCWD, text);
    struct traffic traffic = {NAN, NAN};
    size_t kept = 0;
    for (ssize_t size; (size = pi_read_uncounted(file, text + kept, sizeof text - 1 - kept)) > 0;) {
        text[kept + (size_t)size] = '\0';
        char *line = text;
        for (char *end; (end = strchr(line, '\n')); line = end + 1) {
            *end = '\0';
            add_interface(line, *(int *)column, &traffic);
        }
        kept = strlen(line);
        memmove(text, line, kept);
    }
    pi_close_file(file);
    return isnan(traffic.of_cards) ? traffic.of_others : traffic.of_cards;
}

static const char *why_no_network(const struct pi_component *component)
{
    return isnan(read_network(component->data)) ? "there is no network interface but loopback"
                                                : NULL;
}

static double read_rdma(void *pattern)
{
    glob_t found;
    if (!pi_find_machine_files(pattern, &found))
        return NAN;
    double words = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        words += pi_read_kernel_number(found.gl_pathv[i], "");
    globfree(&found);
    return 4 * words;
}

static const char *why_no_rdma(const struct pi_component *component)
{
    return isnan(read_rdma(component->data)) ? "no InfiniBand or RoCE port has counters" : NULL;
}

/* An interface that goes away takes its count along. */
static void start_network(void *column, struct pi_component_reading *reading)
{
    reading->words[0].real = read_network(column);
}

static double stop_network(void *column, struct pi_component_reading *reading)
{
    double count = read_network(column) - reading->words[0].real;
    return count >= 0 ? count : NAN;
}

#define IO(key, of_thread)                                                                         \
    .read = read_io, .why_unavailable = why_no_io, .data = (&(struct io_line){key, of_thread})
#define IO_PAIR(name, alias, description, key)                                                     \
    PI_COMPONENT(name, alias, "B", AMOUNT, description ", of the process", IO(key, false)),        \
        PI_COMPONENT("thread_" name, NULL, "B", AMOUNT, description ", of the thread",             \
                     IO(key, true))
#define NETWORK(column)                                                                            \
    .start = start_network, .stop = stop_network, .why_unavailable = why_no_network,               \
    .data = (&(int){column})
#define RDMA(file)                                                                                 \
    .read = read_rdma, .why_unavailable = why_no_rdma,                                             \
    .data = "/sys/class/infiniband/*/ports/*/counters/" file

const struct pi_component pi_transfer_components[] = {
    IO_PAIR("read", "read_char", "Bytes through read() and its kin", "rchar:"),
    IO_PAIR("written", "written_char", "Bytes through write() and its kin", "wchar:"),
    IO_PAIR("disk_read", "read_bytes", "Bytes read from storage", "read_bytes:"),
    IO_PAIR("disk_written", "written_bytes", "Bytes written for storage", "write_bytes:"),
    PI_COMPONENT("network_received", NULL, "B", AMOUNT, "Bytes received, of the machine",
                 NETWORK(RECEIVED_BYTES)),
    PI_COMPONENT("network_sent", NULL, "B", AMOUNT, "Bytes sent, of the machine",
                 NETWORK(SENT_BYTES)),
    PI_COMPONENT("packets_received", NULL, NULL, AMOUNT, "Packets received, of the machine",
                 NETWORK(RECEIVED_PACKETS)),
    PI_COMPONENT("packets_sent", NULL, NULL, AMOUNT, "Packets sent, of the machine",
                 NETWORK(SENT_PACKETS)),
    PI_COMPONENT("rdma_received", NULL, "B", AMOUNT,
                 "Bytes received over InfiniBand or RoCE, of the machine", RDMA("port_rcv_data")),
    PI_COMPONENT("rdma_sent", NULL, "B", AMOUNT,
                 "Bytes sent over InfiniBand or RoCE, of the machine", RDMA("port_xmit_data")),
    {0},
};
