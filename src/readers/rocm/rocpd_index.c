/* The tables of a rocpd database that its calls and work refer to. */
#include "base/secrets.h"
#include "readers/rocm/rocpd.h"

bool pi_rocpd_read(struct pi_rocpd *rocpd, const char *table, const char *columns,
                   bool (*take)(void *rocpd, pi_row row))
{
    char *name = sqlite3_mprintf("%s%s", table, rocpd->suffix);
    bool goes_on = pi_rocm_allocated(rocpd->timeline, name) &&
                   pi_keep_failure(rocpd->timeline->builder,
                                   pi_database_read(rocpd->database, name, columns, take, rocpd));
    sqlite3_free(name);
    return goes_on;
}

static uint64_t hash_of(const char *text)
{
    return text && *text ? pi_hash_bytes(text, strlen(text)) | 1 : 0;
}

int64_t pi_rocpd_id(const struct pi_rocpd *rocpd, pi_row row, int column)
{
    uint64_t guid = rocpd->has_several_guids ? hash_of(pi_cell_text(row, 0)) : 0;
    return pi_rocm_pair((int64_t)guid, pi_cell_whole(row, column, -1));
}

struct pi_rocpd_event *pi_rocpd_event(const struct pi_rocpd *rocpd, pi_row row, int column)
{
    uint32_t number = pi_mapped_id(&rocpd->event_numbers, pi_rocpd_id(rocpd, row, column), PI_NONE);
    return number == PI_NONE ? NULL : &rocpd->events.items[number];
}

static bool take_guid(void *context, pi_row row)
{
    struct pi_rocpd *rocpd = context;
    uint64_t guid = hash_of(pi_cell_text(row, 0));
    rocpd->first_guid = rocpd->first_guid ? rocpd->first_guid : guid;
    rocpd->has_several_guids |= guid && guid != rocpd->first_guid;
    return !rocpd->has_several_guids;
}

static bool take_node(void *context, pi_row row)
{
    pi_name_host(((struct pi_rocpd *)context)->timeline->builder, pi_cell_text(row, 1));
    return false;
}

static bool take_process(void *context, pi_row row)
{
    enum {
        ID = 1,
        PID,
        COMMAND,
        ENVIRONMENT
    };
    struct pi_rocpd *rocpd = context;
    struct pi_builder *builder = rocpd->timeline->builder;
    for (int column = COMMAND; column <= ENVIRONMENT; column++) {
        const char *text = pi_cell_text(row, column);
        builder->profile->holds_secret |= text && pi_holds_secret(text, text + strlen(text));
    }
    return pi_rocm_map(rocpd->timeline, &rocpd->processes, pi_rocpd_id(rocpd, row, ID),
                       pi_rocm_new_process(builder, pi_cell_whole(row, PID, 0)));
}

static bool take_agent(void *context, pi_row row)
{
    enum {
        ID = 1,
        TYPE,
        ORDINAL,
        ARCHITECTURE,
        PRODUCT,
        DETAILS
    };
    struct pi_rocpd *rocpd = context;
    struct pi_builder *builder = rocpd->timeline->builder;
    struct pi_rocm_agent agent = {.device.id = PI_ROCM_NO_DEVICE};
    const char *type = pi_cell_text(row, TYPE);
    if (!type || strcmp(type, "CPU") != 0) {
        agent = pi_rocm_agent_of(builder, pi_json_of(pi_cell_text(row, DETAILS)));
        agent.device.id = pi_rocm_count(pi_cell_whole(row, ORDINAL, pi_cell_whole(row, ID, 0)));
        pi_rocm_name_agent(builder, &agent, pi_cell_text(row, PRODUCT),
                           pi_cell_text(row, ARCHITECTURE));
    }
    return pi_rocm_add_agent(rocpd->timeline, &rocpd->agents, pi_rocpd_id(rocpd, row, ID), agent);
}

static bool take_string(void *context, pi_row row)
{
    struct pi_rocpd *rocpd = context;
    return pi_rocm_keep_text(rocpd->timeline, &rocpd->strings, pi_rocpd_id(rocpd, row, 1),
                             pi_cell_text(row, 2));
}

static bool take_kernel(void *context, pi_row row)
{
    enum {
        ID = 1,
        DISPLAY_NAME,
        SYMBOL,
        REGISTERS,
        ACCUMULATORS
    };
    struct pi_rocpd *rocpd = context;
    int64_t id = pi_rocpd_id(rocpd, row, ID);
    const char *name = pi_cell_text(row, DISPLAY_NAME);
    return pi_rocm_keep_text(rocpd->timeline, &rocpd->kernels, id,
                             name && *name ? name : pi_cell_text(row, SYMBOL)) &&
           pi_rocm_map(rocpd->timeline, &rocpd->registers, id,
                       (uint32_t)pi_rocm_count(pi_cell_whole(row, REGISTERS, 0)) +
                           (uint32_t)pi_rocm_count(pi_cell_whole(row, ACCUMULATORS, 0)));
}

static bool take_event(void *context, pi_row row)
{
    enum {
        ID = 1,
        CATEGORY,
        STACK,
        CORRELATION,
        DETAILS
    };
    struct pi_rocpd *rocpd = context;
    struct pi_rocm_timeline *timeline = rocpd->timeline;
    /* The column `correlation_id` is the application's own number, where there is a stack's. */
    struct pi_rocpd_event event = {
        .correlation = pi_cell_whole(row, STACK, pi_cell_whole(row, CORRELATION, 0)),
        .last_count = PI_NONE,
        .domain =
            pi_rocm_domain_of(pi_rocm_text(&rocpd->strings, pi_rocpd_id(rocpd, row, CATEGORY)))};
    int64_t id = pi_rocpd_id(rocpd, row, ID);
    const char *label = "";
    if (event.domain == PI_ROCM_RANGE)
        label = pi_json_text(pi_json_at(pi_json_of(pi_cell_text(row, DETAILS)), "message"),
                             &rocpd->buffer);
    return pi_rocm_allocated(timeline, label) &&
           pi_rocm_keep_text(timeline, &rocpd->labels, id, label) &&
           PI_ROCM_PUSH(timeline, &rocpd->events, event) &&
           pi_rocm_map(timeline, &rocpd->event_numbers, id, (uint32_t)rocpd->events.count - 1);
}

static bool take_counter(void *context, pi_row row)
{
    struct pi_rocpd *rocpd = context;
    const char *name = pi_cell_text(row, 2);
    int metric = name ? pi_amd_metric(name) : -1;
    return metric < 0 || pi_rocm_map(rocpd->timeline, &rocpd->metrics, pi_rocpd_id(rocpd, row, 1),
                                     (uint32_t)metric);
}

/* A counter comes once for each instance of its unit. */
static bool take_count(void *context, pi_row row)
{
    enum {
        EVENT = 1,
        COUNTER,
        VALUE
    };
    struct pi_rocpd *rocpd = context;
    uint32_t metric = pi_mapped_id(&rocpd->metrics, pi_rocpd_id(rocpd, row, COUNTER), PI_NONE);
    struct pi_rocpd_event *event = pi_rocpd_event(rocpd, row, EVENT);
    struct pi_rocpd_count count = {pi_cell_number(row, VALUE), PI_NONE, (int)metric};
    if (metric == PI_NONE || !event || isnan(count.value))
        return true;
    count.previous = event->last_count;
    for (uint32_t i = count.previous; i != PI_NONE; i = rocpd->counts.items[i].previous) {
        if (rocpd->counts.items[i].metric == count.metric) {
            rocpd->counts.items[i].value += count.value;
            return true;
        }
    }
    if (!PI_ROCM_PUSH(rocpd->timeline, &rocpd->counts, count))
        return false;
    event->last_count = (uint32_t)rocpd->counts.count - 1;
    return true;
}

bool pi_rocpd_index(struct pi_rocpd *rocpd)
{
    return pi_rocpd_read(rocpd, "rocpd_info_process", "guid", take_guid) &&
           pi_rocpd_read(rocpd, "rocpd_info_node", "guid,hostname", take_node) &&
           pi_rocpd_read(rocpd, "rocpd_info_process", "guid,id,pid|id,command,environment",
                         take_process) &&
           pi_rocpd_read(rocpd, "rocpd_info_agent",
                         "guid,id,type,type_index,name,product_name,extdata", take_agent) &&
           pi_rocpd_read(rocpd, "rocpd_string", "guid,id,string", take_string) &&
           pi_rocpd_read(rocpd, "rocpd_info_kernel_symbol",
                         "guid,id,display_name,kernel_name,arch_vgpr_count,accum_vgpr_count",
                         take_kernel) &&
           pi_rocpd_read(rocpd, "rocpd_event",
                         "guid,id,category_id,stack_id,correlation_id,extdata", take_event) &&
           pi_rocpd_read(rocpd, "rocpd_info_pmc", "guid,id,name|symbol", take_counter) &&
           pi_rocpd_read(rocpd, "rocpd_pmc_event", "guid,event_id,pmc_id,value", take_count);
}

static bool take_argument(void *context, pi_row row)
{
    enum {
        EVENT = 1,
        NAME,
        VALUE
    };
    struct pi_rocpd_event *event = pi_rocpd_event(context, row, EVENT);
    if (event && pi_cell_text(row, NAME) && pi_cell_text(row, VALUE))
        pi_rocm_note_argument(&event->request, pi_cell_text(row, NAME), pi_cell_text(row, VALUE));
    return true;
}

bool pi_rocpd_index_arguments(struct pi_rocpd *rocpd)
{
    return pi_rocpd_read(rocpd, "rocpd_arg", "guid,event_id,name,value", take_argument);
}

void pi_rocpd_deinit(struct pi_rocpd *rocpd)
{
    pi_id_map_deinit(&rocpd->processes);
    pi_rocm_agents_deinit(&rocpd->agents);
    pi_rocm_texts_deinit(&rocpd->strings);
    pi_rocm_texts_deinit(&rocpd->kernels);
    pi_id_map_deinit(&rocpd->registers);
    pi_id_map_deinit(&rocpd->metrics);
    pi_id_map_deinit(&rocpd->event_numbers);
    pi_rocm_texts_deinit(&rocpd->labels);
    free(rocpd->events.items);
    free(rocpd->counts.items);
    free(rocpd->buffer.items);
}
