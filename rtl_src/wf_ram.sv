// A RAM with one write port and one registered read port.
// The planner counts block RAMs by the same rule on DEPTH. Where they run short on a chip with
// UltraRAM, it defines WF_URAM_DEPTH, and RAMs of at least so many words go there.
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
`ifdef WF_URAM_DEPTH
  if (DEPTH >= `WF_URAM_DEPTH && WIDTH <= 36) begin : g_packed
    // A block's rows always have 72 bits, written 9 at a time, so several words share each.
    localparam int SLOT = WIDTH <= 9 ? 9 : WIDTH <= 18 ? 18 : 36, SLOTS = 72 / SLOT;
    localparam int ROWS = (DEPTH + SLOTS - 1) / SLOTS, ROW_BITS = ROWS > 1 ? $clog2(ROWS) : 1;
    localparam int SLOT_BITS = $clog2(SLOTS);
    (* ram_style = "ultra" *) logic [71:0] rows[0:ROWS-1];
    logic [71:0] row;
    logic [SLOT_BITS-1:0] slot;
    wire [71:0] given = {SLOTS{SLOT'(write_data)}};
    always_ff @(posedge clk) begin
      for (int i = 0; i < 8; i++) begin
        if (write && SLOT_BITS'(write_address) == SLOT_BITS'(9 * i / SLOT)) begin
          rows[ROW_BITS'(write_address>>SLOT_BITS)][9*i+:9] <= given[9*i+:9];
        end
      end
      if (read) row <= rows[ROW_BITS'(read_address>>SLOT_BITS)];
      if (read) slot <= SLOT_BITS'(read_address);
    end
    assign read_data = row[slot*SLOT+:WIDTH];
  end else if (DEPTH >= `WF_URAM_DEPTH) begin : g_ultra
    (* ram_style = "ultra", no_rw_check *) logic [WIDTH-1:0] words[0:DEPTH-1];
    always_ff @(posedge clk) begin
      if (write) words[write_address] <= write_data;
      if (read) read_data <= words[read_address];
    end
  end else
`endif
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
