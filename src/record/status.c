#include "record/status.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "gpu/files.h"

#define SUFFIX ".status"

struct pi_status {
    int process; /* 0 if it is on another host. */
    bool is_foreign;
    bool is_gone;
    long offset;
    bool has_claim;
    bool is_pytorch;
    bool is_active;
    bool is_writing;
    bool is_complete; /* These are of `capture`, the last that it began. */
    int capture;
    int64_t exited_ns;
    size_t lines;
};

/* Its parent, or 0 if it has ended. */
static int parent_of(int process)
{
    char text[PI_PAGE_TEXT];
    pi_read_text(AT_FDCWD, pi_format_path("/proc/%d/status", process).text, text, sizeof text);
    const char *state = pi_after_key(text, "State:");
    const char *parent = pi_after_key(text, "PPid:");
    /* The first thread of a living process may be dead. */
    bool is_dead = !state || (state[strspn(state, " \t")] == 'Z' &&
                              pi_leading_number(pi_after_key(text, "Threads:")) <= 1);
    return is_dead || !parent ? 0 : (int)strtol(parent, NULL, 10);
}

static bool is_descendant(int process)
{
    while (process > 1 && process != getpid())
        process = parent_of(process);
    return process == getpid();
}

static struct pi_status *find_status(struct pi_statuses *statuses, const char *name)
{
    uint64_t key = pi_hash_bytes(name, strlen(name));
    statuses->names.key_size = sizeof key;
    uint32_t number = PI_RESERVE(&statuses->list, statuses->list.count + 1)
                          ? pi_keys_add(&statuses->names, &key)
                          : PI_NONE;
    if (number != statuses->list.count)
        return number == PI_NONE ? NULL : &statuses->list.items[number];
    const char *dash = strrchr(name, '-');
    int process = dash ? (int)strtol(dash + 1, NULL, 10) : 0;
    if (strcmp(name, pi_format_path("%s-%d" SUFFIX, pi_own_host().text, process).text) != 0)
        process = 0;
    statuses->list.items[statuses->list.count] = (struct pi_status){
        .process = process,
        .is_foreign = statuses->recording->launcher_count > 1 && !is_descendant(process),
        .capture = -1};
    return &statuses->list.items[statuses->list.count++];
}

static void take_progress(struct pi_status *status, const char *line)
{
    status->lines++;
    if (pi_starts_with(line, "claim ")) {
        status->has_claim = true;
        status->is_pytorch |= strcmp(line, "claim pytorch") == 0;
    } else if (strcmp(line, "release") == 0 ||
               sscanf(line, "exit %d %" SCNd64, &status->capture, &status->exited_ns) == 2) {
        status->has_claim = status->is_active = false;
    } else if (sscanf(line, "begin %d", &status->capture) == 1) {
        status->is_active = true;
        status->is_complete = status->is_writing = false;
    } else if (strcmp(line, "writing") == 0) {
        status->is_writing = true;
    } else if (sscanf(line, "end %d", &status->capture) == 1) {
        status->is_active = false;
        status->is_complete = true;
    }
}

static void take_line(struct pi_statuses *statuses, struct pi_status *status, const char *line,
                      struct pi_sampler *sampler)
{
    uint64_t address;
    uint64_t own;
    int path_at = 0;
    statuses->beginnings += pi_starts_with(line, "begin ");
    if (pi_starts_with(line, "note "))
        statuses->take_note(statuses->context, line + strlen("note "));
    else if (sscanf(line, "site %" SCNu64 " %" SCNu64 " %n", &address, &own, &path_at) != 2)
        take_progress(status, line);
    else if (sampler && status->process && path_at > 0)
        pi_sampler_add_site(sampler, status->process, address, line + path_at, own);
}

/* A line that is not whole yet is left for the next time. */
static void read_file(struct pi_statuses *statuses, struct pi_status *status, const char *name,
                      struct pi_sampler *sampler)
{
    FILE *file = fopen(pi_control_file(statuses->recording->path.text, name).text, "re");
    if (!file)
        return;
    char *line = NULL;
    size_t size = 0;
    fseek(file, status->offset, SEEK_SET);
    for (ssize_t length; (length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n';) {
        status->offset += length;
        line[length - 1] = '\0';
        take_line(statuses, status, line, sampler);
    }
    free(line);
    fclose(file);
}

static void read_files(struct pi_statuses *statuses, bool are_foreign, struct pi_sampler *sampler)
{
    DIR *listing =
        pi_list_folder(AT_FDCWD, pi_control_file(statuses->recording->path.text, "").text);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        struct pi_status *status =
            pi_matches(entry->d_name, SUFFIX "$") ? find_status(statuses, entry->d_name) : NULL;
        if (!status || status->is_foreign != are_foreign || status->is_gone)
            continue;
        /* In this order, so that its last words are read. */
        status->is_gone = !are_foreign && status->process && !parent_of(status->process);
        read_file(statuses, status, entry->d_name, sampler);
    }
    pi_close_listing(listing);
}

struct pi_capture_progress pi_read_statuses(struct pi_statuses *statuses, int capture,
                                            struct pi_sampler *sampler)
{
    read_files(statuses, false, sampler);
    struct pi_capture_progress progress = {0};
    bool has_pytorch_trace = false;
    for (size_t i = 0; i < statuses->list.count; i++) {
        const struct pi_status *status = &statuses->list.items[i];
        if (status->is_foreign)
            continue;
        bool is_awaited = status->capture < capture && status->has_claim && !status->is_gone;
        bool is_current = status->capture == capture;
        progress.lines += status->lines;
        progress.awaited += is_awaited;
        progress.awaits_pytorch |= is_awaited && status->is_pytorch;
        bool is_active = is_current && status->is_active && !status->is_gone;
        progress.active += is_active;
        progress.has_active_pytorch |= is_active && status->is_pytorch;
        progress.writing += is_active && status->is_writing;
        progress.completed += is_current && status->is_complete;
        pi_accumulate(&progress.exited_ns, is_current ? pi_max(status->exited_ns, 0) : 0);
        has_pytorch_trace |= is_current && status->is_complete && status->is_pytorch;
    }
    progress.awaits_pytorch &= !has_pytorch_trace;
    return progress;
}

bool pi_has_new_status(const struct pi_statuses *statuses)
{
    DIR *listing =
        pi_list_folder(AT_FDCWD, pi_control_file(statuses->recording->path.text, "").text);
    size_t count = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        count += pi_matches(entry->d_name, SUFFIX "$");
    pi_close_listing(listing);
    return count > statuses->list.count;
}

void pi_read_foreign_notes(struct pi_statuses *statuses)
{
    read_files(statuses, true, NULL);
}

void pi_statuses_deinit(struct pi_statuses *statuses)
{
    pi_keys_deinit(&statuses->names);
    free(statuses->list.items);
}
