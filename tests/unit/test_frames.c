#include "analysis/frames.h"
#include "support.h"

static void assert_owner(const char *path, enum pi_owner owner, const char *shown)
{
    char text[256];
    snprintf(text, sizeof text, "%s(1): f", path);
    struct pi_frame frame;
    require(pi_parse_frame(text, &frame));
    if (frame.owner != owner)
        fail_msg("%s has owner %d instead of %d", path, frame.owner, owner);
    shown = shown ? shown : path;
    assert_int_equal(frame.file_length, strlen(shown));
    assert_memory_equal(frame.file, shown, frame.file_length);
}

TEST(splits_file_line_and_function)
{
    struct pi_frame frame;
    require(pi_parse_frame("runs (2)/train.py(120): <module>", &frame));
    assert_int_equal(frame.file_length, strlen("runs (2)/train.py"));
    assert_int_equal(frame.line, 120);
    assert_string_equal(frame.function, "<module>");
}

TEST(refuses_what_has_no_line)
{
    static const char *const texts[] = {
        "",       "nn.Module: Linear_0",           "<built-in function len>", "a.py(): f", "(3): f",
        "12): f", "a.py(99999999999999999999): f",
    };
    struct pi_frame frame;
    for (size_t i = 0; i < PI_COUNT(texts); i++)
        assert_false(pi_parse_frame(texts[i], &frame));
}

TEST(knows_libraries_by_package_name)
{
    assert_owner("torch/nn/modules/module.py", PI_OWNER_TORCH, NULL);
    assert_owner("transformers/trainer.py", PI_OWNER_FRAMEWORK, NULL);
    assert_owner("numpy/core/numeric.py", PI_OWNER_UTILITY, NULL);
    assert_owner("threading.py", PI_OWNER_UTILITY, NULL);
    assert_owner("datasets/arrow_dataset.py", PI_OWNER_UTILITY, NULL);
}

TEST(gives_a_library_path_from_its_package_on)
{
    assert_owner("/env/lib/python3.11/site-packages/torch/a.py", PI_OWNER_TORCH, "torch/a.py");
    assert_owner("/usr/lib/python3/dist-packages/new/a.py", PI_OWNER_FRAMEWORK, "new/a.py");
    assert_owner("/usr/lib/python3.11/queue.py", PI_OWNER_UTILITY, "queue.py");
    assert_owner("C:\\env\\site-packages\\torch\\a.py", PI_OWNER_TORCH, "torch\\a.py");
    assert_owner("/src/vllm/vllm/v1/core.py", PI_OWNER_FRAMEWORK, "vllm/v1/core.py");
}

TEST(similar_names_stay_user_code)
{
    assert_owner("train.py", PI_OWNER_USER, NULL);
    assert_owner("torch_utils/a.py", PI_OWNER_USER, NULL);
    assert_owner("datasets/my_images.py", PI_OWNER_USER, NULL);
    assert_owner("/home/me/torch/train.py", PI_OWNER_USER, NULL);
}

TEST(generated_code_has_no_owner)
{
    assert_owner("<frozen importlib._bootstrap>", PI_OWNER_NOBODY, NULL);
    assert_owner("/tmp/torchinductor_me/ab/cabc.py", PI_OWNER_NOBODY, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_file_line_and_function),
        cmocka_unit_test(refuses_what_has_no_line),
        cmocka_unit_test(knows_libraries_by_package_name),
        cmocka_unit_test(gives_a_library_path_from_its_package_on),
        cmocka_unit_test(similar_names_stay_user_code),
        cmocka_unit_test(generated_code_has_no_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
