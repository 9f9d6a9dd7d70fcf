// A RAM with one write port and one registered read port.
// The planner counts block RAMs by the same rule on DEPTH.
module wf_ram #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2,
    localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  logic                    clk,
    input  logic                    write,
    input  logic [ADDRESS_BITS-1:0] write_address,
    input  logic [       WIDTH-1:0] write_data,
    input  logic                    read,
    input  logic [ADDRESS_BITS-1:0] read_address,
    output logic [       WIDTH-1:0] read_data
);
  // No user depends on what a read gives while the same word is being written.
  if (DEPTH > 64) begin : g_block
    (* ram_style = "block", no_rw_check *) logic [WIDTH-1:0] words[0:DEPTH-1];
    always_ff @(posedge clk) begin
      if (write) words[write_address] <= write_data;
      if (read) read_data <= words[read_address];
    end
  end else begin : g_distributed
    (* ram_style = "distributed", no_rw_check *) logic [WIDTH-1:0] words[0:(1<<ADDRESS_BITS)-1];
    always_ff @(posedge clk) begin
      if (write) words[write_address] <= write_data;
      if (read) read_data <= words[read_address];
    end
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && DEPTH >= 1)
      else $fatal(1, "WIDTH and DEPTH must be at least 1.");
  end
`endif
endmodule
