#include "analysis/operator_cost.h"

#include <stdio.h>

#include "analysis/operator_inputs.h"
#include "base/text.h"

typedef const struct pi_input_value *inputs_t;

const char *pi_precision_name(enum pi_precision precision)
{
    static const char *const names[] = {NULL, "fp64", "fp32", "fp16", "bf16", "fp8"};
    return names[precision];
}

/* Of the dimensions from `first` on; 0 for what is no tensor. */
static double product(const struct pi_numbers *shape, size_t first)
{
    double result = shape->count > 0;
    for (size_t i = first; i < shape->count; i++)
        result *= shape->at[i];
    return result;
}

static double elements(inputs_t input)
{
    return product(&input->shape, 0);
}

static struct pi_operator_cost cost_of(inputs_t typed, double flops, double element_count)
{
    return (struct pi_operator_cost){
        .flops = flops, .bytes = element_count * typed->item_size, .precision = typed->precision};
}

static struct pi_operator_cost cost_product(inputs_t left, inputs_t right)
{
    size_t rank = left->shape.count;
    if (rank < 2 || rank > 3 || right->shape.count != rank)
        return (struct pi_operator_cost){0};
    double batch = rank == 3 ? left->shape.at[0] : 1;
    double m = left->shape.at[rank - 2];
    double k = left->shape.at[rank - 1];
    double n = right->shape.at[rank - 1];
    struct pi_operator_cost cost =
        cost_of(left, 2 * batch * m * k * n, batch * (m * k + k * n + m * n));
    cost.m = m;
    cost.k = k;
    cost.n = n;
    return cost;
}

/* Each output element takes one multiply-add for each weight of its filter. */
static struct pi_operator_cost cost_filtering(inputs_t weight, double input, double output,
                                              double passes)
{
    if (weight->shape.count < 3 || output <= 0)
        return (struct pi_operator_cost){0};
    return cost_of(weight, passes * 2 * output * product(&weight->shape, 1),
                   passes * (input + output + elements(weight)));
}

/* `settings` are the padding, stride and dilation. Older traces do not record them. */
static struct pi_operator_cost cost_convolution(inputs_t inputs, inputs_t settings)
{
    const struct pi_numbers *image = &inputs[0].shape;
    const struct pi_numbers *filter = &inputs[1].shape;
    double output =
        image->count >= 3 && filter->count == image->count ? image->at[0] * filter->at[0] : 0;
    for (size_t axis = 0; output > 0 && axis + 2 < image->count; axis++) {
        double stride = settings[1].value.at[axis];
        double reach = settings[2].value.at[axis] * (filter->at[axis + 2] - 1) + 1;
        double room = image->at[axis + 2] + 2 * settings[0].value.at[axis] - reach;
        output *= stride > 0 && room >= 0 && room < 1e15 ? (double)(int64_t)(room / stride) + 1 : 0;
    }
    return cost_filtering(&inputs[1], elements(&inputs[0]), output, 1);
}

static struct pi_operator_cost cost_convolution_backward(inputs_t inputs)
{
    const struct pi_numbers *wanted = &inputs[10].value; /* Gradients of input, weight and bias. */
    bool is_transposed = inputs[7].value.at[0] > 0;
    if (wanted->count != 3)
        return (struct pi_operator_cost){0};
    return cost_filtering(&inputs[2], elements(&inputs[!is_transposed]),
                          elements(&inputs[is_transposed]), wanted->at[0] + wanted->at[1]);
}

static const struct {
    const char *name;
    int length_axis;  /* 1 in [batch, length, heads, size]; 2 in [batch, heads, length, size]. */
    int causal;       /* The input that says so. */
    bool is_backward; /* The gradient comes first. */
} attentions[] = {
    {"aten::_flash_attention_forward", 1, 8, false},
    {"aten::_flash_attention_backward", 1, 11, true},
    {"aten::_efficient_attention_forward", 1, 9, false},
    {"aten::_efficient_attention_backward", 1, 14, true},
    {"aten::_cudnn_attention_forward", 2, 10, false},
    {"aten::_cudnn_attention_backward", 2, 14, true},
    {"aten::_scaled_dot_product_flash_attention", 2, 4, false},
    {"aten::_scaled_dot_product_efficient_attention", 2, 6, false},
    {"aten::_scaled_dot_product_cudnn_attention", 2, 6, false},
    {"aten::_scaled_dot_product_cudnn_attention_backward", 2, 14, true},
};

/* Two products forward; five backward, which recomputes the scores. A causal mask skips half. */
static struct pi_operator_cost cost_attention(inputs_t inputs, size_t kind)
{
    inputs_t query = &inputs[attentions[kind].is_backward];
    const struct pi_numbers *causal = &inputs[attentions[kind].causal].value;
    if (query[0].shape.count != 4 || query[1].shape.count != 4 || query[2].shape.count != 4 ||
        causal->count == 0)
        return (struct pi_operator_cost){0};
    double keys = query[1].shape.at[attentions[kind].length_axis];
    bool is_halved = causal->at[0] > 0 && keys == query->shape.at[attentions[kind].length_axis];
    double passes = attentions[kind].is_backward ? 2.5 : 1;
    double traffic = 2 * elements(query) + elements(&query[1]) + elements(&query[2]);
    return cost_of(query, passes * (is_halved ? 2 : 4) * elements(query) * keys,
                   traffic * (attentions[kind].is_backward ? 2 : 1));
}

/*
 * Reads the operands and writes the largest. Without `reads_first`, the first is only written.
 * A tensor after the operands is the `out` argument, which is that same write.
 */
static struct pi_operator_cost cost_elementwise(inputs_t inputs, size_t operands, bool reads_first)
{
    struct pi_operator_cost cost = {.precision = inputs->precision};
    double largest = 0;
    for (size_t i = 0; i < operands; i++) {
        double bytes = elements(&inputs[i]) * inputs[i].item_size;
        cost.bytes += bytes;
        largest = bytes > largest ? bytes : largest;
    }
    cost.bytes += reads_first ? largest : 0;
    return cost;
}

/* How many of its first inputs an elementwise operator may read; 0 for any other operator. */
static size_t count_operands(const char *name)
{
    static const char *const names[] = {
        (" neg exp log sqrt rsqrt sin cos tanh sigmoid erf abs reciprocal relu gelu silu leaky_relu"
         " hardtanh threshold _softmax _log_softmax "),
        (" add sub rsub mul div pow clamp_min gelu_backward silu_backward threshold_backward"
         " tanh_backward sigmoid_backward _softmax_backward_data "),
        " clamp where masked_fill lerp addcmul addcdiv ",
        " native_layer_norm ",
    };
    char word[48];
    size_t length = strlen(name);
    length -= length > 0 && name[length - 1] == '_';
    if (length + 3 > sizeof word)
        return 0;
    snprintf(word, sizeof word, " %.*s ", (int)length, name);
    for (size_t i = 0; i < PI_COUNT(names); i++)
        if (strstr(names[i], word))
            return i + 1;
    return 0;
}

static struct pi_operator_cost cost_by_name(const char *name, inputs_t inputs)
{
    for (size_t kind = 0; kind < PI_COUNT(attentions); kind++)
        if (strcmp(name, attentions[kind].name) == 0)
            return cost_attention(inputs, kind);
    if (!pi_starts_with(name, "aten::"))
        return (struct pi_operator_cost){0};
    name += strlen("aten::");
    if (pi_matches(name, "^mm$|^bmm$|^_scaled_mm$"))
        return cost_product(&inputs[0], &inputs[1]);
    if (pi_matches(name, "^addmm$|^baddbmm$|^_addmm_activation$"))
        return cost_product(&inputs[1], &inputs[2]);
    if (pi_matches(name, "^cudnn_convolution$|^miopen_convolution$"))
        return cost_convolution(inputs, &inputs[*name == 'c' ? 2 : 3]);
    if (strcmp(name, "convolution_backward") == 0)
        return cost_convolution_backward(inputs);
    if (pi_matches(name, "^copy_$|^fill_$"))
        return cost_elementwise(inputs, 2, false);
    return cost_elementwise(inputs, count_operands(name), true);
}

struct pi_operator_cost pi_cost_operator(const char *name, const char *shapes, const char *types,
                                         const char *arguments)
{
    struct pi_input_value inputs[PI_MOST_INPUTS] = {0};
    pi_parse_inputs(shapes, types, arguments, inputs);
    struct pi_operator_cost cost = cost_by_name(name, inputs);
    if (cost.bytes > 1e15 || cost.flops > 1e21)
        cost = (struct pi_operator_cost){0};
    if (cost.precision == PI_PRECISION_UNKNOWN)
        cost.precision = inputs[0].precision ? inputs[0].precision : inputs[1].precision;
    return cost;
}
