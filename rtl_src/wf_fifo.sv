// A FIFO between layers: DEPTH beats in RAM and one at its output. A beat takes two cycles to cross.
module wf_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 4
) (
    input  logic             ap_clk,
    input  logic             ap_rst_n,
    input  logic [WIDTH-1:0] in0_tdata,
    input  logic             in0_tvalid,
    output logic             in0_tready,
    output logic [WIDTH-1:0] out0_tdata,
    output logic             out0_tvalid,
    input  logic             out0_tready
);
  localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1;
  localparam int COUNT_BITS = $clog2(DEPTH + 1);

  logic [ADDRESS_BITS-1:0] write_address, read_address;
  logic [COUNT_BITS-1:0] stored;
  logic occupied;
  logic [1:0] unused_last;
  wire write = in0_tvalid && in0_tready;
  wire read = occupied && (!out0_tvalid || out0_tready);

  wf_counter #(.COUNT(DEPTH)) tail (
      .clk(ap_clk), .rst_n(ap_rst_n), .step(write), .index(write_address), .last(unused_last[0])
  );
  wf_counter #(.COUNT(DEPTH)) head (
      .clk(ap_clk), .rst_n(ap_rst_n), .step(read), .index(read_address), .last(unused_last[1])
  );
  wf_ram #(.WIDTH(WIDTH), .DEPTH(DEPTH)) ram (
      .clk(ap_clk), .write, .write_address, .write_data(in0_tdata),
      .read, .read_address, .read_data(out0_tdata)
  );

  always_ff @(posedge ap_clk) begin
    if (!ap_rst_n) begin
      stored      <= '0;
      occupied    <= 1'b0;
      in0_tready  <= 1'b1;
      out0_tvalid <= 1'b0;
    end else begin
      if (write != read) begin
        stored     <= stored + (write ? COUNT_BITS'(1) : {COUNT_BITS{1'b1}});
        occupied   <= write || stored != 1;
        in0_tready <= read || stored != COUNT_BITS'(DEPTH - 1);
      end
      out0_tvalid <= read || (out0_tvalid && !out0_tready);
    end
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && DEPTH >= 1)
      else $fatal(1, "WIDTH and DEPTH must be at least 1.");
  end

  always @(posedge ap_clk) if (ap_rst_n) begin
    if ($past(ap_rst_n && in0_tvalid && !in0_tready)) begin
      input_is_held: assert (in0_tvalid && $stable(in0_tdata))
        else $error("in0_tvalid and in0_tdata must be held until in0_tready.");
    end
    if ($past(ap_rst_n && out0_tvalid && !out0_tready)) begin
      output_is_held: assert (out0_tvalid && $stable(out0_tdata))
        else $error("out0_tvalid and out0_tdata must be held until out0_tready.");
    end
    if (write) begin
      never_overflows: assert (stored != COUNT_BITS'(DEPTH))
        else $error("A full FIFO must not be written.");
    end
    if (read) begin
      never_underflows: assert (stored != '0)
        else $error("An empty FIFO must not be read.");
    end
  end
`endif
endmodule
