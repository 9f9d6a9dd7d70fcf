// One lane of a drain's window: its largest value, or its mean.
// A mean is taken of values that are raised to be positive, by long division with one bit more than
// is wanted, which rounds it. `largest` is a cycle behind the last value, and `mean` 3 behind the
// last cycle of `divide`.
module wf_array_pool #(
    localparam int VALUE = wf_array_pkg::VALUE,
    localparam int COUNT_BITS = wf_array_pkg::POOLED_BITS,
    localparam int MEAN_BITS = VALUE + 10
) (
    input  logic                  clk,
    input  logic [     VALUE-1:0] value,
    input  logic                  take,
    input  logic                  first,
    input  logic                  divide,   // for VALUE + fraction + 1 cycles
    input  logic [COUNT_BITS-1:0] count,
    input  logic [ MEAN_BITS-1:0] offset,   // twice what is added to the mean, and one
    input  logic [     VALUE-1:0] low,
    input  logic [     VALUE-1:0] high,
    output logic [     VALUE-1:0] largest,
    output logic [     VALUE-1:0] mean
);
  /* verilator no_inline_module */
  localparam int BITS = VALUE + COUNT_BITS - 1;

  logic [BITS-1:0] total;
  logic [VALUE+7:0] quotient;
  logic [MEAN_BITS-1:0] moved;
  wire [VALUE-1:0] raised = {!value[VALUE-1], value[VALUE-2:0]};
  wire [COUNT_BITS:0] trial = {1'b0, total[BITS-1:VALUE-1]} - {1'b0, count};
  wire fits = !trial[COUNT_BITS];
  wire [BITS-1:0] remainder = {fits ? trial[COUNT_BITS-1:0] : total[BITS-1:VALUE-1], total[VALUE-2:0]};
  wire negative = moved[MEAN_BITS-1];
  wire beyond = moved[MEAN_BITS-1:VALUE] != {(MEAN_BITS - VALUE) {negative}};
  wire signed [VALUE-1:0] rounded = moved[VALUE:1];

  always_ff @(posedge clk) begin
    if (take && (first || $signed(value) > $signed(largest))) largest <= value;
    if (divide) total <= remainder << 1;
    else if (take) total <= (first ? '0 : total) + BITS'(raised);
    quotient <= divide ? {quotient[VALUE+6:0], fits} : '0;
    moved    <= MEAN_BITS'(quotient) + offset;
    mean     <= (beyond ? negative : rounded < $signed(low)) ? low :
        beyond || rounded > $signed(high) ? high : rounded;
  end

  wire unused = moved[0];
`ifndef SYNTHESIS
  always @(posedge clk) if (divide) begin
    division_is_left_alone: assert (!take) else $error("A window must not begin during a division.");
  end
`endif
endmodule
