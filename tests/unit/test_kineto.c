/* What the reader makes of each kind of event and metadata. */
#include "profile_dump.h"
#include "support.h"

static struct pi_profile profile;

/* Apostrophes stand for quotes. */
static void load(const char *text)
{
    char *json = padded(text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    assert_no_error(read_bytes(json, strlen(json), (struct read_settings){0}, &profile));
    free(json);
}

static int tear_down(void **state __attribute__((unused)))
{
    pi_profile_deinit(&profile);
    return 0;
}

static void assert_text(uint32_t name, const char *expected)
{
    assert_string_equal(pi_profile_text(&profile, name), expected);
}

static void assert_span(size_t span, const char *name, enum pi_span_kind kind)
{
    require(span < profile.spans.count);
    assert_text(profile.spans.name[span], name);
    assert_int_equal(profile.spans.kind[span], kind);
}

TEST(reads_host_events)
{
    load("[{'ph':'X','cat':'python_function','name':'a.py(3): f','pid':5,'tid':6,'ts':1,'dur':90},"
         "{'ph':'X','cat':'user_annotation','name':'forward','pid':5,'tid':6,'ts':2,'dur':80},"
         "{'args':{'Input Dims':[[2, 3]],'Sequence number':4,'External id':9},'dur':7.5,"
         " 'ts':3.001,'tid':6,'pid':5,'name':'aten::mm','cat':'cpu_op','ph':'X'},"
         "{'ph':'X','cat':'cuda_driver','name':'cuLaunchKernel','pid':5,'tid':6,'ts':4,'dur':1}]");
    assert_string_equal(profile.format, "kineto");
    assert_span(0, "a.py(3): f", PI_SPAN_FRAME);
    assert_span(1, "forward", PI_SPAN_RANGE);
    assert_span(2, "aten::mm", PI_SPAN_OPERATOR);
    assert_span(3, "cuLaunchKernel", PI_SPAN_CALL);
    assert_int_equal(profile.spans.start[2], 3001);
    assert_int_equal(profile.spans.end[2], 10501);
    assert_int_equal(profile.spans.sequence[2], 4);
    assert_int_equal(profile.spans.id[2], 9);
    assert_text(profile.spans.shape[2], "[[2, 3]]");
    assert_int_equal(profile.origin.process, 5);
    assert_int_equal(profile.threads.items[0].id, 6);
}

TEST(reads_device_events_and_links_their_launches)
{
    load("[{'ph':'X','cat':'kernel','name':'k','pid':0,'tid':0,'ts':10,'dur':2,"
         " 'args':{'device':2,'stream':7,'correlation':5000000000}},"
         "{'ph':'X','cat':'gpu_memcpy','name':'Memcpy HtoD','pid':2,'tid':8,'ts':20,'dur':2},"
         "{'ph':'X','cat':'gpu_memset','name':'Memset','pid':2,'tid':8,'ts':30,'dur':2},"
         "{'ph':'X','cat':'cuda_runtime','name':'hipLaunchKernel','pid':9,'tid':9,'ts':1,'dur':2,"
         " 'args':{'correlation':5000000000}}]");
    require(profile.activities.count == 3);
    static const uint8_t kinds[] = {PI_ACTIVITY_KERNEL, PI_ACTIVITY_COPY, PI_ACTIVITY_MEMSET};
    for (size_t i = 0; i < PI_COUNT(kinds); i++) {
        const struct pi_activity *activity = &profile.activities.items[i];
        assert_int_equal(activity->kind, kinds[i]);
        assert_int_equal(activity->device, 2);
        assert_int_equal(activity->stream, i == 0 ? 7 : 8);
        assert_int_equal(activity->launch, i == 0 ? 0 : PI_NONE);
    }
}

TEST(reads_the_dialect_of_2021)
{
    load("[{'ph':'X','cat':'Operator','name':'ProfilerStep#4','pid':5,'tid':'6','ts':1,'dur':99},"
         "{'ph':'X','cat':'Operator','name':'my_range','pid':5,'tid':'6','ts':2,'dur':50},"
         "{'ph':'X','cat':'Operator','name':'MmBackward','pid':5,'tid':'6','ts':3,'dur':9,"
         " 'args':{'Input dims':[[1]],'Call stack':'a.py(1): f;b.py(2): g'}},"
         "{'ph':'X','cat':'Runtime','name':'cudaLaunchKernel','pid':5,'tid':6,'ts':4,'dur':1,"
         " 'args':{'correlation':3}},"
         "{'ph':'X','cat':'Kernel','name':'k','pid':0,'tid':'stream 7','ts':9,'dur':1,"
         " 'args':{'correlation':3}}]");
    assert_span(0, "my_range", PI_SPAN_RANGE);
    assert_span(1, "MmBackward", PI_SPAN_OPERATOR);
    assert_text(profile.spans.shape[1], "[[1]]");
    assert_text(profile.spans.stack[1], "a.py(1): f;b.py(2): g");
    assert_int_equal(profile.threads.count, 1);
    assert_int_equal(profile.activities.items[0].launch, 2);
    assert_int_equal(profile.markers.items[0].number, 4);
}

TEST(steps_and_overhead_become_markers)
{
    load("[{'ph':'X','cat':'overhead','name':'Activity Buffer Request','ts':30,'dur':1},"
         "{'ph':'X','cat':'overhead','name':'Lazy Function Loading','ts':20,'dur':1},"
         "{'ph':'X','cat':'overhead','name':'Command Buffer Full','ts':40,'dur':1},"
         "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#12','ts':10,'dur':90},"
         "{'ph':'X','cat':'gpu_user_annotation','name':'ProfilerStep#12','ts':15,'dur':90},"
         "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#x','ts':11,'dur':1}]");
    require(profile.markers.count == 3);
    assert_int_equal(profile.markers.items[0].kind, PI_MARKER_STEP);
    assert_int_equal(profile.markers.items[0].number, 12);
    assert_int_equal(profile.markers.items[1].kind, PI_MARKER_LOADING);
    assert_int_equal(profile.markers.items[2].kind, PI_MARKER_PROFILER);
    assert_span(0, "ProfilerStep#x", PI_SPAN_RANGE);
}

TEST(a_frame_loses_its_address)
{
    load("[{'ph':'X','cat':'python_function','name':'<method to at 0x7f1a>','ts':1,'dur':1}]");
    assert_span(0, "<method to>", PI_SPAN_FRAME);
}

TEST(counts_events_that_it_cannot_use_and_ignores_those_it_does_not_need)
{
    load("[{'ph':'X','cat':'cpu_op','name':'good','ts':1,'dur':0},"
         "{'ph':'X','cat':'kernel','name':'negative','ts':1,'dur':-1},"
         "{'ph':'X','cat':'kernel','name':'endless','ts':1,'dur':1e13},"
         "{'ph':'X','cat':'kernel','name':'undated','dur':1},"
         "{'ph':'X','cat':'kernel','name':7,'ts':1,'dur':1},"
         "{'ph':'X','cat':'mtia_ccp_events','name':'unsupported','ts':1,'dur':1},"
         "{'ph':'X','cat':'cuda_sync','name':'Stream Sync','ts':1,'dur':1},"
         "{'ph':'s','cat':'ac2g','name':'flow','ts':1}]");
    assert_int_equal(profile.spans.count, 1);
    assert_int_equal(profile.activities.count, 0);
    assert_int_equal(profile.damage.lost_events, 4);
    assert_int_equal(profile.damage.unsupported_events, 1);
    assert_int_equal(profile.damage.repairs, 0);
}

TEST(reads_metadata_before_and_after_the_events)
{
    load("{'deviceProperties':[{'id':0,'name':'first'},{'id':1,'name':'second'}],'traceEvents':["
         "{'ph':'X','cat':'kernel','name':'k','pid':1,'ts':1,'dur':1}],"
         "'baseTimeNanoseconds':1700000000000000001,'distributedInfo':{'rank':3,'world_size':8}}");
    assert_text(profile.devices.items[0].name, "second");
    assert_true(profile.origin.has_rank);
    assert_int_equal(profile.origin.rank, 3);
    assert_int_equal(profile.origin.world_size, 8);
    assert_int_equal(profile.origin.clock_offset, 1700000000000000001);
    assert_false(profile.holds_secret);
}

TEST(notices_a_secret_without_keeping_it)
{
    load("{'env':{'HF_TOKEN':'made-up-value'},'traceEvents':[]}");
    assert_true(profile.holds_secret);
    for (uint32_t name = 0; name < profile.strings.entries.count; name++)
        assert_null(strstr(pi_profile_text(&profile, name), "made-up"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(reads_host_events, tear_down),
        cmocka_unit_test_teardown(reads_device_events_and_links_their_launches, tear_down),
        cmocka_unit_test_teardown(reads_the_dialect_of_2021, tear_down),
        cmocka_unit_test_teardown(steps_and_overhead_become_markers, tear_down),
        cmocka_unit_test_teardown(a_frame_loses_its_address, tear_down),
        cmocka_unit_test_teardown(
            counts_events_that_it_cannot_use_and_ignores_those_it_does_not_need, tear_down),
        cmocka_unit_test_teardown(reads_metadata_before_and_after_the_events, tear_down),
        cmocka_unit_test_teardown(notices_a_secret_without_keeping_it, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
