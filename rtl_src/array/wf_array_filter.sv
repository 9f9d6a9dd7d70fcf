// One filter: its slots of weights, and the dot product of one slot with a word, taken in pairs.
//     x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
// With L levels of adders, `sum` is L + 4 cycles behind `values`.
module wf_array_filter #(
    parameter int LANES = 4,
    parameter int OPERAND = 8,
    parameter int BITS = 18,
    localparam int PAIRS = LANES / 2,
    localparam int WIDTH = OPERAND + 1
) (
    input  logic                     clk,
    input  logic                     write,
    input  logic [              5:0] write_slot,
    input  logic [LANES*OPERAND-1:0] write_weights,
    input  logic                     write_term,
    input  logic [              5:0] write_term_slot,
    input  logic [         BITS-1:0] weight_term,     // the sum of w0 w1
    input  logic [              5:0] slot,            // a cycle before `values`
    input  logic [LANES*OPERAND-1:0] values,
    input  logic [              5:0] term_slot,       // L + 1 cycles behind them
    input  logic [         BITS-1:0] value_term,      // the sum of x0 x1, L + 3 cycles behind
    output logic [         BITS-1:0] sum
);
  /* verilator no_inline_module */
  logic [LANES*OPERAND-1:0] weights;
  logic [PAIRS*WIDTH-1:0] left, right;
  logic [BITS-1:0] products, own_term, less;

  wf_ram #(.WIDTH(LANES * OPERAND), .DEPTH(wf_array_pkg::SLOTS)) slots (
      .clk, .write, .write_address(write_slot), .write_data(write_weights), .read(1'b1),
      .read_address(slot), .read_data(weights)
  );
  wf_ram #(.WIDTH(BITS), .DEPTH(wf_array_pkg::SLOTS)) terms (
      .clk, .write(write_term), .write_address(write_term_slot), .write_data(weight_term),
      .read(1'b1), .read_address(term_slot), .read_data(own_term)
  );

  for (genvar pair = 0; pair < PAIRS; pair++) begin : g_pair
    wire signed [OPERAND-1:0] x0 = values[pair*OPERAND+:OPERAND];
    wire signed [OPERAND-1:0] x1 = values[(pair+PAIRS)*OPERAND+:OPERAND];
    wire signed [OPERAND-1:0] w0 = weights[pair*OPERAND+:OPERAND];
    wire signed [OPERAND-1:0] w1 = weights[(pair+PAIRS)*OPERAND+:OPERAND];
    assign left[pair*WIDTH+:WIDTH]  = WIDTH'(x0) + WIDTH'(w1);
    assign right[pair*WIDTH+:WIDTH] = WIDTH'(x1) + WIDTH'(w0);
  end
  wf_array_dot #(.PAIRS(PAIRS), .WIDTH(WIDTH), .BITS(BITS)) dot (.clk, .left, .right, .sum(products));

  always_ff @(posedge clk) begin
    less <= products - own_term;
    sum  <= less - value_term;
  end

`ifndef SYNTHESIS
  initial begin
    sum_holds_every_product: assert (BITS > OPERAND) else $fatal(1, "BITS must exceed OPERAND.");
  end
`endif
endmodule
