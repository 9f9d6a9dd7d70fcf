// Lets exactly one batch through from a DMA's stream, and checks that TLAST marks its end.
module wf_stream_gate #(
    parameter int IMAGE_WORDS = 98
) (
    input logic clk,
    input logic rst_n,

    input  logic        launch,
    input  logic [31:0] batch_size,
    output logic        idle,
    output logic        error,

    input  logic in_valid,
    output logic in_ready,
    input  logic in_last,
    output logic out_valid,
    input  logic out_ready
);
  localparam int COUNT_BITS = $clog2(IMAGE_WORDS + 1);

  logic [31:0] images_left;
  logic [COUNT_BITS-1:0] word;

  wire pass = in_valid && in_ready;
  wire image_ends = word == COUNT_BITS'(IMAGE_WORDS - 1);
  wire batch_ends = image_ends && images_left == 32'd1;

  assign out_valid = in_valid && !idle;
  assign in_ready = out_ready && !idle;
  assign error = pass && in_last != batch_ends;

  always_ff @(posedge clk) begin
    if (pass) begin
      word <= image_ends ? '0 : word + 1'b1;
      if (image_ends) images_left <= images_left - 1'b1;
      if (batch_ends) idle <= 1'b1;
    end
    if (launch) begin
      word <= '0;
      images_left <= batch_size;
      idle <= batch_size == '0;
    end
    if (!rst_n) idle <= 1'b1;
  end

`ifndef SYNTHESIS
  initial begin
    image_has_words: assert (IMAGE_WORDS >= 1)
      else $fatal(1, "IMAGE_WORDS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if (launch) begin
      launch_finds_it_idle: assert (idle)
        else $error("A batch must not be launched before the last one has ended.");
    end
    if ($past(rst_n && out_valid && !out_ready)) begin
      input_is_held: assert (out_valid && $stable(in_last))
        else $error("In a batch, in_valid and in_last must be held until in_ready.");
    end
  end
`endif
endmodule
