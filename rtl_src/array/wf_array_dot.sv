// The sum of PAIRS products, wrapped at BITS. It takes 2 cycles, and one for each level of adders.
module wf_array_dot #(
    parameter int PAIRS = 2,
    parameter int WIDTH = 8,
    parameter int BITS = 18,
    localparam int LEVELS = $clog2(PAIRS)
) (
    input  logic                   clk,
    input  logic [PAIRS*WIDTH-1:0] left,
    input  logic [PAIRS*WIDTH-1:0] right,
    output logic [       BITS-1:0] sum
);
  // A heap: node 1 is the root, and the products are its leaves.
  for (genvar node = 2 * PAIRS - 1; node >= 1; node--) begin : g_node
    logic [BITS-1:0] value;
    if (node >= PAIRS) begin : g_product
      logic signed [WIDTH-1:0] a, b;
      (* use_dsp = "yes" *) logic signed [2*WIDTH-1:0] product;
      always_ff @(posedge clk) begin
        a       <= left[(node-PAIRS)*WIDTH+:WIDTH];
        b       <= right[(node-PAIRS)*WIDTH+:WIDTH];
        product <= a * b;
      end
      assign value = BITS'(product);
      wire unused = &product;
    end else begin : g_sum
      always_ff @(posedge clk) value <= g_node[2*node].value + g_node[2*node+1].value;
    end
  end
  assign sum = g_node[1].value;

`ifndef SYNTHESIS
  initial begin
    tree_is_full: assert (PAIRS == 1 << LEVELS) else $fatal(1, "PAIRS must be a power of two.");
  end
`endif
endmodule
