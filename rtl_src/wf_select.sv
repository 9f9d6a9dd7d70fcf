// Picks one of WAYS fields, as a tree. An indexed part-select would cost a multiplier.
module wf_select #(
    parameter int WIDTH = 8,
    parameter int WAYS = 2,
    localparam int LEVELS = $clog2(WAYS),
    localparam int INDEX_BITS = WAYS > 1 ? LEVELS : 1
) (
    input  logic [WAYS*WIDTH-1:0] options,
    input  logic [INDEX_BITS-1:0] index,
    output logic [     WIDTH-1:0] chosen
);
  wire unused = &index;

  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    for (genvar node = 0; (node << level) < WAYS; node++) begin : g_node
      logic [WIDTH-1:0] value;
      if (level == 0) begin : g_leaf
        assign value = options[node*WIDTH+:WIDTH];
      end else if (((2 * node + 1) << (level - 1)) < WAYS) begin : g_pair
        assign value = index[level-1] ? g_level[level-1].g_node[2*node+1].value
                                      : g_level[level-1].g_node[2*node].value;
      end else begin : g_single
        assign value = g_level[level-1].g_node[2*node].value;
      end
    end
  end

  assign chosen = g_level[LEVELS].g_node[0].value;

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && WAYS >= 1)
      else $fatal(1, "WIDTH and WAYS must be at least 1.");
  end
`endif
endmodule
