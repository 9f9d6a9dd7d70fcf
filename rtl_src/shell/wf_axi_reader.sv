// Reads a batch of images over AXI4 into a FIFO. It asks for all that the FIFO has room for, so
// hundreds of cycles of latency cost nothing and the read data channel is never held up.
// A burst ends at an aligned block of 16 words, 2 KB at most, and so never crosses 4 KB.
module wf_axi_reader #(
    parameter int BUS_BITS = 64,
    parameter int IMAGE_WORDS = 98
) (
    input logic clk,
    input logic rst_n,
    input logic enable,  // low: forget the batch, but see the bursts under way to their end

    input  logic        launch,
    input  logic [31:0] batch_size,
    input  logic [63:0] address,     // a multiple of the word size
    output logic        idle,
    output logic        error,

    output logic [        63:0] araddr,
    output logic [         7:0] arlen,
    output logic                arvalid,
    input  logic                arready,
    input  logic [BUS_BITS-1:0] rdata,
    input  logic [         1:0] rresp,
    input  logic                rvalid,
    output logic                rready,

    output logic [BUS_BITS-1:0] out_data,
    output logic                out_valid,
    input  logic                out_ready
);
  localparam int DEPTH = 512;
  localparam int BYTE_BITS = $clog2(BUS_BITS / 8);
  localparam int WORD_ADDRESS_BITS = 64 - BYTE_BITS;
  localparam int COUNT_BITS = $clog2(IMAGE_WORDS + 32);

  logic [WORD_ADDRESS_BITS-1:0] word;
  logic [31:0] images_left;
  logic [COUNT_BITS-1:0] words_left;  // of the image being asked for
  logic [9:0] room;  // FIFO words not yet promised to a burst
  logic [9:0] awaited;
  logic [4:0] length;
  logic sized;  // `length` holds the next burst's
  logic fifo_ready;

  wire [4:0] to_boundary = 5'd16 - 5'(word[3:0]);
  wire issue = enable && sized && !arvalid && room >= 10'd16;
  wire arrive = rvalid && rready;
  wire [9:0] asked = issue ? 10'(length) : '0;

  assign rready = fifo_ready || !enable;
  assign idle = images_left == '0 && awaited == '0;
  assign error = arrive && rresp != 2'b00;

  always_ff @(posedge clk) begin
    length <= words_left < COUNT_BITS'(to_boundary) ? 5'(words_left) : to_boundary;
    sized <= images_left != '0 && !issue;
    room <= room - asked + 10'(out_valid && out_ready);
    awaited <= awaited + asked - 10'(arrive);
    if (arready) arvalid <= 1'b0;

    if (issue) begin
      arvalid <= 1'b1;
      araddr <= {word, {BYTE_BITS{1'b0}}};
      arlen <= 8'(length) - 8'd1;
      word <= word + WORD_ADDRESS_BITS'(length);
      words_left <= words_left - COUNT_BITS'(length);
      if (words_left == COUNT_BITS'(length)) begin
        words_left  <= COUNT_BITS'(IMAGE_WORDS);
        images_left <= images_left - 1'b1;
      end
    end
    if (launch) begin
      word <= WORD_ADDRESS_BITS'(address >> BYTE_BITS);
      words_left <= COUNT_BITS'(IMAGE_WORDS);
      images_left <= batch_size;
    end
    if (!enable || !rst_n) begin
      images_left <= '0;
      sized <= 1'b0;
      room <= 10'(DEPTH);
    end
    if (!rst_n) begin
      arvalid <= 1'b0;
      awaited <= '0;
    end
  end

  wf_fifo #(
      .WIDTH(BUS_BITS),
      .DEPTH(DEPTH)
  ) fifo (
      .ap_clk(clk),
      .ap_rst_n(enable),
      .in0_tdata(rdata),
      .in0_tvalid(rvalid),
      .in0_tready(fifo_ready),
      .out0_tdata(out_data),
      .out0_tvalid(out_valid),
      .out0_tready(out_ready)
  );

`ifndef SYNTHESIS
  initial begin
    bus_is_an_axi_width: assert (BUS_BITS >= 16 && BUS_BITS <= 1024 && $onehot(BUS_BITS))
      else $fatal(1, "BUS_BITS must be a power of two from 16 to 1024.");
    image_has_words: assert (IMAGE_WORDS >= 1)
      else $fatal(1, "IMAGE_WORDS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if (launch) begin
      launch_finds_it_idle: assert (idle)
        else $error("A batch must not be launched before the last one has ended.");
      address_is_aligned: assert (address % (64'(BUS_BITS) / 8) == '0)
        else $error("address must be a multiple of the word size.");
    end
    if ($past(rst_n && arvalid && !arready)) begin
      read_address_is_held: assert (arvalid && $stable({araddr, arlen}))
        else $error("arvalid and its data must be held until arready.");
    end
    if (arvalid) begin
      burst_stays_within_4_kb: assert (32'(araddr[11:0]) + ((32'(arlen) + 1) << BYTE_BITS) <= 4096)
        else $error("An AXI burst must not cross a 4 KB boundary.");
    end
    if (rvalid) begin
      data_was_asked_for: assert (awaited != '0)
        else $error("Read data must answer a burst that was asked for.");
      data_is_never_held_up: assert (rready)
        else $error("The FIFO must have room for every word that was asked for.");
    end
  end
`endif
endmodule
