// One lane of a drain's window: its largest value, or its mean.
// A mean is taken of values that are raised to be positive, by long division with one bit more than
// is wanted, which rounds it. `result` is a cycle behind the last value, or 2 behind the last
// cycle of `divide`.
module wf_array_pool #(
    parameter int FIELD = 8,
    localparam int COUNT_BITS = wf_array_pkg::POOLED_BITS,
    localparam int MEAN_BITS = 2 * FIELD + 3
) (
    input  logic                  clk,
    input  logic                  mean,
    input  logic [     FIELD-1:0] value,
    input  logic                  take,
    input  logic                  first,
    input  logic                  divide,   // for FIELD + fraction + 1 cycles
    input  logic [COUNT_BITS-1:0] count,
    input  logic [ MEAN_BITS-1:0] offset,   // twice what is added to the mean, and one
    input  logic [     FIELD-1:0] low,
    input  logic [     FIELD-1:0] high,
    output logic [     FIELD-1:0] result
);
  /* verilator no_inline_module */
  localparam int BITS = FIELD + COUNT_BITS - 1;

  logic [BITS-1:0] total;
  logic [2*FIELD:0] quotient;
  logic [MEAN_BITS-1:0] moved;
  logic signed [FIELD-1:0] largest, clipped;
  wire [FIELD-1:0] raised = {!value[FIELD-1], value[FIELD-2:0]};
  wire [COUNT_BITS:0] trial = {1'b0, total[BITS-1:FIELD-1]} - {1'b0, count};
  wire fits = !trial[COUNT_BITS];
  wire [BITS-1:0] remainder = {fits ? trial[COUNT_BITS-1:0] : total[BITS-1:FIELD-1], total[FIELD-2:0]};
  wire negative = moved[MEAN_BITS-1];
  wire beyond = moved[MEAN_BITS-1:FIELD] != {(MEAN_BITS - FIELD) {negative}};
  wire signed [FIELD-1:0] rounded = moved[FIELD:1];

  always_ff @(posedge clk) begin
    if (take && (first || $signed(value) > largest)) largest <= value;
    if (divide) total <= remainder << 1;
    else if (take) total <= (first ? '0 : total) + BITS'(raised);
    quotient <= divide ? {quotient[2*FIELD-1:0], fits} : '0;
    moved    <= MEAN_BITS'(quotient) + offset;
    clipped  <= (beyond ? negative : rounded < $signed(low)) ? low :
        beyond || rounded > $signed(high) ? high : rounded;
  end
  assign result = mean ? clipped : largest;

  wire unused = moved[0];
`ifndef SYNTHESIS
  initial begin
    field_is_known: assert (FIELD == 8 || FIELD == 16) else $fatal(1, "FIELD must be 8 or 16.");
  end
`endif
endmodule
