// Writes a stream of words to consecutive addresses over AXI4. Scores are few and far apart, so
// each word is a burst of its own: the bus is never held while the core works on the next.
module wf_axi_writer #(
    parameter int BUS_BITS = 64
) (
    input logic clk,
    input logic rst_n,
    input logic enable,  // low: start no write, but see those under way to their end

    input  logic        launch,
    input  logic [63:0] address,  // a multiple of the word size; at 0 the words are dropped
    output logic        idle,     // every write has been answered
    output logic        error,

    input  logic [BUS_BITS-1:0] in_data,
    input  logic                in_valid,
    output logic                in_ready,

    output logic [        63:0] awaddr,
    output logic                awvalid,
    input  logic                awready,
    output logic [BUS_BITS-1:0] wdata,
    output logic                wvalid,
    input  logic                wready,
    input  logic [         1:0] bresp,
    input  logic                bvalid,
    output logic                bready
);
  logic wanted;
  logic [7:0] unanswered;

  wire write = in_valid && in_ready && wanted;

  assign in_ready = enable && !awvalid && !wvalid && !unanswered[7];
  assign bready = 1'b1;
  assign idle = unanswered == '0;
  assign error = bvalid && bresp != 2'b00;

  always_ff @(posedge clk) begin
    unanswered <= unanswered + 8'(write) - 8'(bvalid);
    if (wready) wvalid <= 1'b0;
    if (awvalid && awready) begin
      awvalid <= 1'b0;
      awaddr  <= awaddr + 64'(BUS_BITS) / 8;
    end
    if (write) begin
      awvalid <= 1'b1;
      wvalid <= 1'b1;
      wdata <= in_data;
    end
    if (launch) begin
      awaddr <= address;
      wanted <= address != '0;
    end
    if (!rst_n) begin
      awvalid <= 1'b0;
      wvalid <= 1'b0;
      unanswered <= '0;
    end
  end

`ifndef SYNTHESIS
  initial begin
    bus_is_an_axi_width: assert (BUS_BITS >= 16 && BUS_BITS <= 1024 && $onehot(BUS_BITS))
      else $fatal(1, "BUS_BITS must be a power of two from 16 to 1024.");
  end

  always @(posedge clk) if (rst_n) begin
    if (launch) begin
      launch_finds_it_idle: assert (idle)
        else $error("A batch must not be launched before the last one has ended.");
      address_is_aligned: assert (address % (64'(BUS_BITS) / 8) == '0)
        else $error("address must be a multiple of the word size.");
    end
    if (enable && $past(enable && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid && $stable(in_data))
        else $error("in_valid and in_data must be held until in_ready.");
    end
    if ($past(rst_n && awvalid && !awready)) begin
      write_address_is_held: assert (awvalid && $stable(awaddr))
        else $error("awvalid and awaddr must be held until awready.");
    end
    if ($past(rst_n && wvalid && !wready)) begin
      write_data_is_held: assert (wvalid && $stable(wdata))
        else $error("wvalid and wdata must be held until wready.");
    end
    if (bvalid) begin
      response_follows_a_write: assert (!idle)
        else $error("A write response must answer a write.");
    end
  end
`endif
endmodule
